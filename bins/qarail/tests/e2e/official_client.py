"""Talks to one server with the official MCP client, and prints what it saw as JSON.

Arguments: the server's path or URL, the client's mode, and a JSON list of [tool, arguments] calls.
A URL's token is in TOKEN. The client itself raises on a result that breaks the tool's output schema.
"""

import asyncio
import json
import os
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


def transport(server):
    if not server.startswith("http://"):
        return StdioServerParameters(command=server, args=["--agent", "SOLO"])
    headers = {"Authorization": f"Bearer {os.environ['TOKEN']}"}
    return streamable_http_client(server, http_client=httpx2.AsyncClient(headers=headers))


async def main(server, mode, calls):
    async with Client(transport(server), mode=mode) as client:
        listed = await client.list_tools()
        results = [await client.call_tool(tool, arguments) for tool, arguments in json.loads(calls)]
        prompts = (await client.list_prompts()).prompts
        first_prompt = await client.get_prompt(prompts[0].name)
        seen = {
            "revision": client.protocol_version,
            "instructions": client.instructions,
            "tools": [tool.name for tool in listed.tools],
            "prompt": first_prompt.messages[0].content.text,
            "results": [
                {
                    "is_error": result.is_error,
                    "structured": result.structured_content,
                    "last_block": json.loads(result.content[-1].text),
                }
                for result in results
            ],
        }
    print(json.dumps(seen))


asyncio.run(main(*sys.argv[1:]))
