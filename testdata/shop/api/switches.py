"""Feature flags and the clock, which a test environment can set from outside."""

import json
import os
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any


def _settings() -> dict[str, Any]:
    path = os.environ.get("QARAIL_FLAGS_FILE")
    return json.loads(Path(path).read_bytes()) if path else {"flags": {}, "clock": None}


def is_on(flag: str) -> bool:
    return _settings()["flags"].get(flag) is True


def today() -> date:
    clock = _settings()["clock"]
    if clock is None:
        return datetime.now(UTC).date()
    return datetime.fromisoformat(clock).date()
