"""A scratch project that `qarail init` has set up for one client."""

import os
import subprocess
from pathlib import Path

from .model import Client, Model, Script, serving

TIMEOUT_S = 300
GIT_CONFIG = "[user]\nname = Pat\nemail = pat@shop.test\n[init]\ndefaultBranch = main\n"


class Project:
    def __init__(self, folder: Path, qarail: Path, client: Client) -> None:
        self.client = client
        self.root = folder / "project"
        self.home = folder / "home"
        self.temp = folder / "tmp"
        for path in [self.root / "api", self.home, self.temp]:
            path.mkdir(parents=True)
        self.variables = {
            "HOME": str(self.home),
            "TMPDIR": str(self.temp),
            "PATH": f"{qarail.parent}{os.pathsep}{os.environ['PATH']}",
        }

        (self.home / ".gitconfig").write_text(GIT_CONFIG)
        (self.root / "api/orders.py").write_text("TOTAL = 1\n")
        self.run("git", "init", "--bare", "../remote.git")
        self.run("git", "init")
        self.run("git", "remote", "add", "origin", str(folder / "remote.git"))
        self.run("qarail", "init", "--client", client.name)
        self.run("git", "add", "--all")
        self.run("git", "commit", "--message", "Start")
        self.run("git", "push", "--set-upstream", "origin", "main")

    def run(self, *command: str | Path) -> str:
        """Runs a command in the project with none of the developer's variables."""
        ended = subprocess.run(
            command,
            cwd=self.root,
            env=self.variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_S,
            check=False,
        )
        if ended.returncode != 0:
            raise RuntimeError(f"{command[0]} failed:\n{ended.stdout}{ended.stderr}")
        return ended.stdout

    def converse(self, script: Script | None = None, prompt: str = "Begin.") -> Model:
        """Starts the client, and plays `script` as its model to the end."""
        model = Model(self.client, script)
        with serving(model) as url:
            self.variables |= self.client.configure(self.home, self.root, url)
            self.run(self.client.program, *self.client.arguments(prompt))
        if model.failure is not None:
            raise model.failure
        if not model.is_finished:
            raise RuntimeError("the client stopped before the script's end")
        return model
