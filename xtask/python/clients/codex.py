"""Codex, which speaks the Responses API, and has two ways for a model to call a tool."""

import json
import sysconfig
from abc import ABC, abstractmethod
from pathlib import Path

from .model import Call, Json, LookUp, Step

PREFIX = "mcp__qarail_"

SETTINGS = """\
{model_settings}
model_provider = "scripted"
check_for_update_on_startup = false
web_search = "disabled"

[analytics]
enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"

[projects.{project}]
trust_level = "trusted"
"""


class Codex(ABC):
    name = "codex"
    program = Path(sysconfig.get_path("purelib"), "codex_cli_bin/bin/codex")
    model_settings = ""

    def configure(self, home: Path, project: Path, url: str) -> dict[str, str]:
        settings = SETTINGS.format(
            model_settings=self.model_settings, url=url, project=json.dumps(str(project))
        )
        (home / ".codex").mkdir(exist_ok=True)
        (home / ".codex/config.toml").write_text(settings)
        return {}

    def arguments(self, prompt: str) -> list[str]:
        return ["exec", prompt]

    def is_errand(self, request: Json) -> bool:
        return False

    def last_result(self, request: Json) -> str:
        output = [item["output"] for item in request["input"] if "output" in item][-1]
        if isinstance(output, str):
            return output
        return "\n".join(block["text"] for block in output)

    def events(self, step: Step | None, turn: int) -> list[Json]:
        item: Json
        if step is None:
            content = [{"type": "output_text", "text": "Done."}]
            item = {"type": "message", "role": "assistant", "content": content}
        else:
            item = {"call_id": f"call_{turn}", **self.item(step)}
        response = {"id": f"resp_{turn}"}
        return [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": response},
        ]

    @abstractmethod
    def item(self, step: Step) -> Json:
        """What the model says to take `step`."""


class CodexWithScripts(Codex):
    """The model writes JavaScript. This one prints all of a reply, which takes the most room."""

    model = "its default model, which calls tools from scripts"

    def declaration(self, request: Json, asked: LookUp) -> None:
        return None

    def item(self, step: Step) -> Json:
        name = f"{PREFIX}{step.server}__{step.tool}"
        if isinstance(step, Call):
            script = f"text(await tools.{name}({json.dumps(step.arguments)}))"
        else:
            script = f"text(ALL_TOOLS.find(tool => tool.name === '{name}'))"
        return {"type": "custom_tool_call", "name": "exec", "input": script}


class CodexWithFunctions(Codex):
    model = "another maker's model, which calls tools as functions"
    # For a model that it does not know, Codex would cut a result at 12,000 bytes.
    model_settings = 'model = "scripted"\ntool_output_token_limit = 10000'

    def declaration(self, request: Json, asked: LookUp) -> str:
        namespaces = {namespace.get("name"): namespace for namespace in request["tools"]}
        tools = {tool["name"]: tool for tool in namespaces[PREFIX + asked.server]["tools"]}
        return json.dumps(tools[asked.tool])

    def item(self, step: Step) -> Json:
        assert isinstance(step, Call)
        return {
            "type": "function_call",
            "namespace": PREFIX + step.server,
            "name": step.tool,
            "arguments": json.dumps(step.arguments),
        }
