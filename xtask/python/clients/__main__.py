"""Arguments: the path of `qarail`, and the clients to drive. It needs a network namespace."""

import fcntl
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from . import checks, plugin
from .claude import ClaudeCode
from .codex import CodexWithFunctions, CodexWithScripts
from .model import Client
from .project import Project


def start_loopback() -> None:
    """In a new network namespace the loopback interface is down."""
    set_flags = 0x8914
    up = 1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


def drive(client: Client, qarail: Path) -> bool:
    has_passed = True
    chosen = checks.for_client(client.name)
    if client.name == ClaudeCode.name:
        chosen += plugin.CHECKS
    for number, check in enumerate(chosen):
        with tempfile.TemporaryDirectory(prefix="qarail-") as folder:
            project = Project(Path(folder).resolve(), qarail, client)
            if number == 0:
                version = project.run(client.program, "--version").strip()
                print(f"== {version} with {client.model}", flush=True)
            name = check.__name__.replace("_", " ")
            try:
                check(project)
                print(f"ok    {name}", flush=True)
            except (AssertionError, KeyError, RuntimeError, subprocess.TimeoutExpired) as failure:
                print(f"FAIL  {name}: {failure!r}", flush=True)
                has_passed = False
    return has_passed


def main(qarail: str, *names: str) -> int:
    start_loopback()
    clients: list[Client] = [ClaudeCode(), CodexWithScripts(), CodexWithFunctions()]
    chosen = [client for client in clients if not names or client.name in names]
    outcomes = [drive(client, Path(qarail)) for client in chosen]
    return 0 if all(outcomes) else 1


sys.exit(main(*sys.argv[1:]))
