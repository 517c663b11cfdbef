import json
import os
from http.server import BaseHTTPRequestHandler, HTTPServer

from api import coupons, orders

ROUTES = {"/health": dict, "/order": orders.order, "/coupons": coupons.count}


def description():
    answer = {"get": {"responses": {"200": {"description": "It."}}}}
    info = {"title": "Kiosk", "version": "1"}
    return {"openapi": "3.1.0", "info": info, "paths": dict.fromkeys(ROUTES, answer)}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        route = description if self.path == "/openapi.json" else ROUTES.get(self.path)
        self.answer(200 if route else 404, route() if route else {})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.answer(201 if coupons.add(body["code"]) else 409, {})

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


HTTPServer(("", int(os.environ.get("PORT", "8000"))), Handler).serve_forever()
