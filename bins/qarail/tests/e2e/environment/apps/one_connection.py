"""Counts notes over one connection, which it never tests or opens again."""

from http.server import BaseHTTPRequestHandler, HTTPServer

import psycopg

database = psycopg.connect("postgresql://postgres:notes-pass@db/notes", autocommit=True)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        rows = [] if self.path == "/health" else database.execute("TABLE notes").fetchall()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(str(len(rows)).encode())


HTTPServer(("", 8000), Handler).serve_forever()
