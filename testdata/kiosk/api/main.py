import json
from http.server import BaseHTTPRequestHandler, HTTPServer

from api import orders

ROUTES = {"/health": dict, "/order": orders.order}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        route = ROUTES.get(self.path)
        self.send_response(200 if route else 404)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(route() if route else {}).encode())


HTTPServer(("", 8000), Handler).serve_forever()
