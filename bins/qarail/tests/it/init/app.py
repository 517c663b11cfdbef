"""An API with a password flow, which answers every other path with its front page."""

import json
import os
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs

FORM = {"properties": {name: {} for name in ["grant_type", "username", "password"]}}
BODY = {"content": {"application/x-www-form-urlencoded": {"schema": FORM}}}
PATHS = {
    "/v7/enter": {"post": {"requestBody": BODY, "responses": {}}},
    "/v7/healthz": {"get": {"responses": {}}},
}
PAGES = {
    "/docs": "<script src='/swagger.js'></script><script>show('/v7/openapi.json')</script>",
    "/v7/openapi.json": json.dumps({"openapi": "3.1.0", "paths": PATHS}),
    "/v7/healthz": "true",
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.answer(200, PAGES.get(self.path, "<html>"))

    def do_POST(self) -> None:
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        is_known = Path("accounts").read_text().split() == form["username"] + form["password"]
        self.answer(200 if is_known else 401, json.dumps({"access_token": "of-the-admin"}))

    def answer(self, status: int, text: str) -> None:
        self.send_response(status)
        self.end_headers()
        self.wfile.write(text.encode())


HTTPServer(("", int(os.environ.get("PORT", "8000"))), Handler).serve_forever()
