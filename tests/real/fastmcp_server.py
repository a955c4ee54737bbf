"""A FastMCP server, over stdio or, with the argument `http`, on loopback at $PORT."""

import json
import os
import sys

from fastmcp import FastMCP
from fastmcp.exceptions import ToolError
from fastmcp.server.dependencies import get_http_headers
from pydantic import BaseModel

server = FastMCP("sample")


class Address(BaseModel):
    zip: str
    floor: int | None = None


@server.tool
def deliver(address: Address, weights: list[float]) -> dict[str, object]:
    return {"zip": address.zip, "floor": address.floor, "weight": sum(weights)}


@server.tool
def as_json_text() -> str:
    return json.dumps({"items": [1, 2]})


@server.tool
def header(name: str) -> str:
    return get_http_headers().get(name, "absent")


@server.tool
def refuse() -> str:
    raise ToolError("not today")


if sys.argv[1:] == ["http"]:
    server.run("http", host="127.0.0.1", port=int(os.environ["PORT"]), show_banner=False)
else:
    server.run(show_banner=False)
