"""Answers with the system's time, and with flags as OpenFeature's flagd provider reads them."""

import json
import os
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

from openfeature import api
from openfeature.contrib.provider.flagd import FlagdProvider
from openfeature.contrib.provider.flagd.config import ResolverType

provider = FlagdProvider(
    resolver_type=ResolverType.FILE,
    offline_flag_source_path=os.environ["QARAIL_FLAGD_FILE"],
)
api.set_provider(provider)
flags = api.get_client()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        seen = {
            "banner": flags.get_boolean_value("banner", True),
            "theme": flags.get_string_value("theme", "plain"),
            "size": flags.get_integer_value("size", 0),
            "limits": flags.get_object_value("limits", {}),
        }
        self.send_response(200)
        self.end_headers()
        hour = datetime.now(UTC).strftime("%Y-%m-%dT%H")
        self.wfile.write(json.dumps({"flags": seen, "hour": hour}).encode())


HTTPServer(("", 8000), Handler).serve_forever()
