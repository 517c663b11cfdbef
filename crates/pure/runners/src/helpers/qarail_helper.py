"""What qarail's pytest plugin and unittest driver share. It runs in the project's own Python."""

from __future__ import annotations

import glob
import json
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
CANARY = "qarail_canary"

with open(os.path.join(HERE, "request.json"), encoding="utf-8") as request_file:
    REQUEST = json.load(request_file)

TREE: str = REQUEST["tree"]
SELECTION: dict[str, list[str] | None] | None = REQUEST["selection"]

# Tests replace these with fakes, so the real ones are kept from the start.
_dumps = json.dumps
_write = os.write
_events: int | None = None


def open_report() -> None:
    global _events
    if _events is None:
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
        _events = os.open(os.path.join(HERE, "events.jsonl"), flags, 0o644)


def emit(event: str, **fields: object) -> None:
    """Writes one line of the report at once, so that a crash loses nothing before it."""
    open_report()
    assert _events is not None
    line = _dumps({"event": event, **fields}, ensure_ascii=False) + "\n"
    _write(_events, line.encode("utf-8", "replace"))


def below(path: str, folder: str) -> str | None:
    """`path` as seen from `folder`, if it lies there."""
    if path == folder:
        return ""
    return path[len(folder) + 1 :] if path.startswith(folder + os.sep) else None


def is_selected(file: str, function: str | None = None) -> bool:
    if SELECTION is None:
        return True
    unit = below(file, TREE) or file
    if unit not in SELECTION:
        return False
    functions = SELECTION[unit]
    return functions is None or function is None or function in functions or CANARY in function


def _in_tree(path: str) -> str:
    """The tree's counterpart of a path in one of the person's checkouts, or else `path`."""
    if below(path, TREE) is not None or below(path, sys.prefix) is not None:
        return path
    for checkout in sorted(REQUEST["checkouts"], key=len, reverse=True):
        rest = below(path, checkout)
        if rest is not None:
            return os.path.normpath(os.path.join(TREE, rest))
    return path


def _installed_folders() -> list[str]:
    """The folders that `.pth` files add to the search path."""
    folders = []
    for packages in [entry for entry in sys.path if entry.endswith("-packages")]:
        for file in glob.glob(os.path.join(glob.escape(packages), "*.pth")):
            with open(file, encoding="utf-8", errors="replace") as lines:
                folders += [line.rstrip() for line in lines if line.startswith(os.sep)]
    return folders


def point_imports_at_tree() -> None:
    """Makes an editable install import the tree under test, and not the person's checkout."""
    sys.path[:] = [_in_tree(entry) for entry in sys.path]
    # Python has dropped the entries that it could not see, so they are read again.
    moved = [_in_tree(entry) for entry in _installed_folders() if _in_tree(entry) != entry]
    sys.path.extend(entry for entry in moved if entry not in sys.path)
    for name, module in list(sys.modules.items()):
        # setuptools maps each package to its folder in a module of this name.
        mapping = getattr(module, "MAPPING", None) if name.startswith("__editable__") else None
        for package, folder in list((mapping or {}).items()):
            if mapping and _in_tree(folder) != folder:
                mapping[package] = _in_tree(folder)
                moved.append(os.path.dirname(mapping[package]))
    if moved:
        # The programs that tests start have to find the same code.
        os.environ["PYTHONPATH"] = os.pathsep.join([os.environ.get("PYTHONPATH", HERE), *moved])


def report_outside_modules() -> None:
    """Lists the modules that came from outside the tree, so that qarail can tell which code ran."""
    standard_library = os.path.dirname(os.__file__)
    modules = {}
    for name, module in list(sys.modules.items()):
        try:
            # A lazy module would load itself if it were asked in the usual way.
            file = object.__getattribute__(module, "__dict__").get("__file__")
        except AttributeError:
            continue
        if not isinstance(file, str):
            continue
        # A virtual environment may lie inside the tree, and packages inside the standard library.
        homes = [below(os.path.abspath(file), home) for home in (TREE, standard_library)]
        if any(rest is not None and "-packages" + os.sep not in rest for rest in homes):
            continue
        ending = "/__init__.py" if os.path.basename(file) == "__init__.py" else ".py"
        modules[name.replace(".", "/") + ending] = file
    emit("outside", modules=modules)
