"""A minimal MCP server on stdio. `echo` repeats its text and counts the calls; `rows` sends a large reply."""

import json
import sys
from typing import Any

TOOLS = [
    {"name": "echo", "inputSchema": {"type": "object", "properties": {"text": {"type": "string"}}}},
    {"name": "rows", "inputSchema": {"type": "object", "properties": {"megabytes": {"type": "integer"}}}},
]


def reply(request: dict[str, Any], **outcome: object) -> None:
    sys.stdout.write(json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}) + "\n")


def send_rows(request: dict[str, Any]) -> None:
    """Sends JSON in a text block. It is written in pieces, so that this process adds nothing to the peak memory."""
    row = json.dumps(json.dumps({"id": 1, "name": "x" * 72}) + ", ")[1:-1]
    sys.stdout.write(f'{{"jsonrpc":"2.0","id":{json.dumps(request["id"])},"result":{{"content":[{{"type":"text",')
    sys.stdout.write(r'"text":"{\"rows\": [')
    for _ in range(request["params"]["arguments"]["megabytes"]):
        sys.stdout.write(row * (1_000_000 // len(row)))
    sys.stdout.write(r'{}], \"last\": \"end\"}"}]}}' + "\n")


def main() -> None:
    calls = 0
    for line in sys.stdin:
        request = json.loads(line)
        method = request["method"]
        params = request.get("params", {})
        if method == "tools/call" and params["name"] == "echo":
            calls += 1
            text = json.dumps({"text": params["arguments"]["text"], "call": calls})
            reply(request, result={"content": [{"type": "text", "text": text}]})
        elif method == "tools/call":
            send_rows(request)
        elif method == "initialize":
            server = {"protocolVersion": params["protocolVersion"], "serverInfo": {"name": "minimal", "version": "1"}}
            reply(request, result={**server, "capabilities": {"tools": {}}})
        elif method == "tools/list":
            reply(request, result={"tools": TOOLS})
        elif "id" in request:
            reply(request, error={"code": -32601, "message": "no such method"})
        sys.stdout.flush()


main()
