"""Claude Code, which speaks the Messages API."""

import json
import sysconfig
from pathlib import Path

from .model import SERVERS, Call, Json, LookUp, Step


class ClaudeCode:
    name = "claude"
    model = "its default model"
    program = Path(sysconfig.get_path("purelib"), "claude_agent_sdk/_bundled/claude")
    # What the names of qarail's tools start with.
    prefix = "mcp__qarail-"

    def full_name(self, step: Step) -> str:
        return f"{self.prefix}{step.server}__{step.tool}"

    def configure(self, home: Path, project: Path, url: str) -> dict[str, str]:
        return {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "unused",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            # By default it shows a tool's schema only once the model has asked for it.
            "ENABLE_TOOL_SEARCH": "false",
        }

    def arguments(self, prompt: str) -> list[str]:
        return ["-p", prompt, "--allowedTools", *(self.prefix + server for server in SERVERS)]

    def is_errand(self, request: Json) -> bool:
        return not request.get("tools")

    def declaration(self, request: Json, asked: LookUp) -> str:
        tools = {tool["name"]: tool for tool in request["tools"]}
        return json.dumps(tools[self.full_name(asked)])

    def last_result(self, request: Json) -> str:
        results = []
        for message in request["messages"]:
            if isinstance(message["content"], list):
                results += [block for block in message["content"] if block["type"] == "tool_result"]
        content = results[-1]["content"]
        if isinstance(content, str):
            return content
        return "\n".join(block["text"] for block in content)

    def events(self, step: Step | None, turn: int) -> list[Json]:
        block: Json
        if isinstance(step, Call):
            block = {
                "type": "tool_use",
                "id": f"use_{turn}",
                "name": self.full_name(step),
                "input": {},
            }
            delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
        else:
            block = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": "Done."}
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {
            "id": f"msg_{turn}",
            "type": "message",
            "role": "assistant",
            "model": "scripted",
            "content": [],
            "usage": usage,
        }
        stop_reason = "tool_use" if isinstance(step, Call) else "end_turn"
        return [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage},
            {"type": "message_stop"},
        ]
