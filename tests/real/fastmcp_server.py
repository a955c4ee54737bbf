"""A FastMCP server. With no argument it is on stdio. `http`, `sse`, `oauth` and `tls FOLDER` are
on loopback at $PORT; the last writes its own authority's certificate to FOLDER/ca.pem."""

import json
import os
import sys
from pathlib import Path

import mcp_types as mcp
import trustme
from fastmcp import Context, FastMCP
from fastmcp.exceptions import ToolError
from fastmcp.server.auth.auth import ClientRegistrationOptions
from fastmcp.server.auth.providers.in_memory import InMemoryOAuthProvider
from fastmcp.server.dependencies import get_http_headers
from pydantic import BaseModel

mode = sys.argv[1] if sys.argv[1:] else "stdio"
port = int(os.environ.get("PORT", "0"))
provider = InMemoryOAuthProvider(
    base_url=f"http://127.0.0.1:{port}",
    client_registration_options=ClientRegistrationOptions(enabled=True),
)
server = FastMCP("sample", auth=provider if mode == "oauth" else None)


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


@server.tool
async def work(ctx: Context) -> str:
    await ctx.info("kneading")
    await ctx.report_progress(2, 3, "firing")
    return "done"


@server.tool
async def interview(ctx: Context) -> str | mcp.InputRequiredResult:
    """Asks one question of each sort, in the way of whichever generation is calling."""
    form = {"type": "object", "properties": {"guests": {"type": "integer"}}}
    asked = [mcp.SamplingMessage(role="user", content=mcp.TextContent(type="text", text="Name a tune"))]
    if ctx.session.protocol_version < "2026":
        related = ctx.request_id
        filled = await ctx.session.elicit_form("How many?", form, related_request_id=related)
        sampled = await ctx.session.create_message(asked, max_tokens=9, related_request_id=related)
        listed = await ctx.session.list_roots()
    elif ctx.input_responses is None:
        questions = {
            "form": mcp.ElicitRequest(params=mcp.ElicitRequestFormParams(message="How many?", requested_schema=form)),
            "sample": mcp.CreateMessageRequest(params=mcp.CreateMessageRequestParams(messages=asked, max_tokens=9)),
            "roots": mcp.ListRootsRequest(),
        }
        return mcp.InputRequiredResult(input_requests=questions)
    else:
        filled, sampled, listed = (ctx.input_responses[key] for key in ("form", "sample", "roots"))
    roots = [str(root.uri) for root in listed.roots]
    return json.dumps({"action": filled.action, "form": filled.content, "tune": sampled.content.text, "roots": roots})


@server.tool
def withdraw(refresh_tokens: bool) -> str:
    provider.access_tokens.clear()
    if refresh_tokens:
        provider.refresh_tokens.clear()
    return "withdrawn"


def tls(folder: Path) -> dict[str, str]:
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    return {"ssl_certfile": str(folder / "server.pem")}


if mode == "stdio":
    server.run(show_banner=False)
else:
    settings = tls(Path(sys.argv[2])) if mode == "tls" else {}
    transport = "sse" if mode == "sse" else "http"
    server.run(transport, host="127.0.0.1", port=port, path="/mcp", show_banner=False, uvicorn_config=settings)
