"""The plugin, installed in the real Claude Code from this checkout."""

import json
from collections.abc import Callable
from pathlib import Path

from .checks import call, expect
from .claude import ClaudeCode
from .model import SERVERS, LookUp, Script
from .project import Project

CHECKOUT = Path(__file__).parents[3]

# One test that always passes, with no runner to install.
CONFIG = """\
target:
  tests:
    unit:
      command: [sh, -c, "echo '<testsuite><testcase name=\\"a\\"/></testsuite>' > out.xml"]
      junit: out.xml
"""


class ClaudeCodeWithPlugin(ClaudeCode):
    prefix = "mcp__plugin_qarail_"


def install(project: Project, *options: str) -> None:
    """Puts the plugin in the place of what `qarail init` gave Claude Code."""
    project.client = ClaudeCodeWithPlugin()
    (project.root / "qarail.yaml").write_text(CONFIG)
    project.run("git", "rm", ".mcp.json")
    project.run("git", "add", "--all")
    project.run("git", "commit", "--message", "Use the plugin")
    project.run("git", "push")
    claude = project.client.program
    project.run(claude, "plugin", "install", "qarail", "--marketplace", CHECKOUT, *options)


def the_plugin_is_valid(project: Project) -> None:
    for folder in [CHECKOUT, CHECKOUT / "integrations/claude-code"]:
        project.run(project.client.program, "plugin", "validate", "--strict", folder)


def the_plugin_brings_the_servers_and_their_prompts(project: Project) -> None:
    def script() -> Script:
        for server in SERVERS:
            tools = json.loads(project.run(f"qarail-{server}-mcp", "--agent", "SOLO", "tools"))
            yield LookUp(server, tools[0]["name"])
        yield from call("tracker", "create_issue", title="Wrong total", body="It is 1.")

    install(project)
    project.converse(script())
    expect("Wrong total" in project.run("qarail", "ticket", "list"), "no ticket was filed")
    model = project.converse(prompt="/mcp__plugin_qarail_vcs__fix_ticket QA-1")
    expect("Fix one ticket" in json.dumps(model.requests[0]), "the prompt is not offered")


def the_stop_hook_is_off_unless_asked_for(project: Project) -> None:
    install(project)
    (project.root / "api/orders.py").write_text("TOTAL = 2\n")
    expect(len(project.converse().requests) == 1, "the turn was sent back")


def the_stop_hook_sends_a_turn_back_once(project: Project) -> None:
    install(project, "--config", "prove_on_stop=true")
    expect(len(project.converse().requests) == 1, "a turn with no change was sent back")

    # This model never mends anything, so only the hook can end the turn.
    (project.root / "api/orders.py").write_text("TOTAL = 2\n")
    requests = project.converse().requests
    expect(len(requests) == 2, f"the model was asked {len(requests)} times")
    expect("Not proven" in json.dumps(requests[1]), "the model is not shown the verdict")


CHECKS: list[Callable[[Project], None]] = [
    the_plugin_is_valid,
    the_plugin_brings_the_servers_and_their_prompts,
    the_stop_hook_is_off_unless_asked_for,
    the_stop_hook_sends_a_turn_back_once,
]
