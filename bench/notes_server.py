"""A sound MCP server on stdio with 20 tools that answer at once. It keeps four kinds of record in memory."""

import json
import sys
from itertools import count
from typing import Any

Json = dict[str, Any]

KINDS = ("note", "task", "contact", "event")
FIELDS: Json = {
    "title": {"type": "string", "minLength": 1, "maxLength": 80},
    "priority": {"type": "integer", "minimum": 1, "maximum": 5},
    "state": {"type": "string", "enum": ["open", "closed"]},
    "tags": {"type": "array", "items": {"type": "string"}, "maxItems": 5},
}
LIMIT: Json = {"type": "integer", "minimum": 1, "maximum": 50}
TYPES = {"string": str, "integer": int, "array": list}
RECORDS: dict[str, dict[str, Json]] = {kind: {} for kind in KINDS}
NUMBERS = count(1)


def tool(name: str, properties: Json, required: list[str], **hints: bool) -> Json:
    schema = {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
    return {"name": name, "description": name.replace("_", " "), "inputSchema": schema, "annotations": hints}


def tools_for(kind: str) -> list[Json]:
    key = {f"{kind}_id": {"type": "string"}}
    return [
        tool(f"add_{kind}", FIELDS, ["title"], destructiveHint=False),
        tool(f"get_{kind}", key, list(key), readOnlyHint=True),
        tool(f"list_{kind}", {"state": FIELDS["state"], "limit": LIMIT}, [], readOnlyHint=True),
        tool(f"update_{kind}", {**key, **FIELDS}, list(key), destructiveHint=False, idempotentHint=True),
        tool(f"delete_{kind}", key, list(key), destructiveHint=True),
    ]


TOOLS = {definition["name"]: definition for kind in KINDS for definition in tools_for(kind)}


def fits(value: Any, schema: Json) -> bool:
    if type(value) is not TYPES[schema["type"]] or value not in schema.get("enum", [value]):
        return False
    if isinstance(value, list):
        return len(value) <= schema["maxItems"] and all(fits(item, schema["items"]) for item in value)
    if isinstance(value, str):
        return bool(schema.get("minLength", 0) <= len(value) <= schema.get("maxLength", len(value)))
    return bool(schema["minimum"] <= value <= schema["maximum"])


def are_valid(arguments: Json, schema: Json) -> bool:
    properties = schema["properties"]
    has_required = all(name in arguments for name in schema["required"])
    return has_required and all(name in properties and fits(arguments[name], properties[name]) for name in arguments)


def result(data: object, is_error: bool = False) -> Json:
    return {"content": [{"type": "text", "text": json.dumps(data)}], "isError": is_error}


def call(name: str, arguments: Json) -> Json:
    if not are_valid(arguments, TOOLS[name]["inputSchema"]):
        return result("invalid arguments", is_error=True)
    verb, kind = name.split("_")
    records = RECORDS[kind]
    if verb == "list":
        found = [record for record in records.values() if arguments.get("state") in (None, record["state"])]
        return result(found[: arguments.get("limit", 10)])
    if verb == "add":
        key = f"{kind}-{next(NUMBERS)}"
        records[key] = {f"{kind}_id": key, "state": "open", **arguments}
        return result(records[key])
    key = arguments[f"{kind}_id"]
    if key not in records:
        return result(f"no such {kind}", is_error=True)
    if verb == "update":
        records[key].update(arguments)
    return result(records.pop(key) if verb == "delete" else records[key])


def answer(method: str, params: Json) -> Json:
    if method == "initialize":
        server = {"protocolVersion": "2025-11-25", "serverInfo": {"name": "notes", "version": "1"}}
        return {"result": {**server, "capabilities": {"tools": {}}}}
    if method == "ping":
        return {"result": {}}
    if method == "tools/list" and "cursor" not in params:
        return {"result": {"tools": list(TOOLS.values())}}
    if method == "tools/call" and params["name"] in TOOLS:
        return {"result": call(params["name"], params.get("arguments", {}))}
    return {"error": {"code": -32602 if method.startswith("tools/") else -32601, "message": "not known"}}


def main() -> None:
    for line in sys.stdin:
        request = json.loads(line)
        if "id" in request:
            outcome = answer(request["method"], request.get("params", {}))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}), flush=True)


main()
