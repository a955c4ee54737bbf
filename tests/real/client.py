"""The official Python client. Arguments: `legacy` or `auto`, the calls as JSON, and a URL or a command."""

import asyncio
import json
import os
import sys

import mcp_types as types
from mcp import Client, StdioServerParameters


async def fill_in(_context, _question):
    return types.ElicitResult(action="accept", content={"guests": 2})


async def sample(_context, _question):
    tune = types.TextContent(type="text", text="Greensleeves")
    return types.CreateMessageResult(role="assistant", model="none", content=tune)


async def roots(_context):
    return types.ListRootsResult(roots=[types.Root(uri="file:///studio")])


async def main(mode, calls, command, *args):
    process = StdioServerParameters(command=command, args=list(args), env=dict(os.environ))
    answers = {"elicitation_callback": fill_in, "sampling_callback": sample, "list_roots_callback": roots}
    async with Client(command if command.startswith("http") else process, mode=mode, **answers) as client:
        tools = [tool.name for tool in (await client.list_tools()).tools]
        texts = [(await client.call_tool(name, given)).content[0].text for name, given in json.loads(calls)]
        print(json.dumps({"revision": client.protocol_version, "tools": tools, "texts": texts}))


asyncio.run(main(*sys.argv[1:]))
