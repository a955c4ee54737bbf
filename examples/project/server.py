"""A shop's stock, kept in SQLite. It serves HTTP on loopback with `--port`, and stdio without."""

import argparse
import sqlite3
from typing import Annotated

from fastmcp import FastMCP
from fastmcp.exceptions import ToolError
from fastmcp.tools import ToolResult
from mcp.types import TextContent
from pydantic import BaseModel, Field

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--database", default=":memory:")
parser.add_argument("--port", type=int)
options = parser.parse_args()

# The handlers are async and never wait, so they take turns with this one connection.
database = sqlite3.connect(options.database, isolation_level=None)
database.row_factory = sqlite3.Row
database.execute("CREATE TABLE IF NOT EXISTS items (name TEXT PRIMARY KEY, aisle TEXT, cents INT, stock INT)")

server = FastMCP("shop", version="1.0.0")


class Item(BaseModel):
    name: str
    aisle: str
    cents: int
    stock: int


class Page(BaseModel):
    items: list[Item]
    next_cursor: str | None


def find(name: str) -> Item:
    row = database.execute("SELECT * FROM items WHERE name = ?", [name]).fetchone()
    if row is None:
        raise ToolError(f"the shop has no {name}")
    return Item(**row)


@server.tool
async def add_item(name: str, aisle: str, cents: int, stock: int = 0) -> Item:
    """Put a new item on sale."""
    database.execute("INSERT INTO items VALUES (?, ?, ?, ?)", [name, aisle, cents, stock])
    return find(name)


@server.tool(annotations={"readOnlyHint": True})
async def get_item(name: str) -> Item:
    """Look up an item by its name."""
    return find(name)


@server.tool(annotations={"readOnlyHint": True})
async def list_items(aisle: str, limit: Annotated[int, Field(ge=1, le=100)] = 20, cursor: str = "") -> Page:
    """List an aisle's items by name, a page at a time."""
    query = "SELECT * FROM items WHERE aisle = ? AND name > ? ORDER BY name LIMIT ?"
    # The one row too many shows whether another page follows.
    items = [Item(**row) for row in database.execute(query, [aisle, cursor, limit + 1])]
    next_cursor = items[limit - 1].name if len(items) > limit else None
    return Page(items=items[:limit], next_cursor=next_cursor)


@server.tool
async def sell(name: str, quantity: Annotated[int, Field(ge=1)]) -> ToolResult:
    """Sell some of an item, and get a receipt."""
    item = find(name)
    if quantity > item.stock:
        raise ToolError(f"only {item.stock} in stock")
    database.execute("UPDATE items SET stock = stock - ? WHERE name = ?", [quantity, name])
    total = item.cents * quantity
    lines = [f"{quantity} x {name}", f"Total: ${total / 100:.2f}"]
    receipt = [TextContent(type="text", text=line) for line in lines]
    return ToolResult(content=receipt, structured_content={"total_cents": total})


@server.tool(annotations={"destructiveHint": True})
async def clear_aisle(aisle: str) -> int:
    """Remove all of an aisle's items, and count them."""
    return database.execute("DELETE FROM items WHERE aisle = ?", [aisle]).rowcount


@server.resource("shop://labels/{name}")
async def label(name: str) -> str:
    """The label for an item's shelf."""
    return f"{name.title()}: ${find(name).cents / 100:.2f}"


@server.prompt
async def advertise(name: str) -> str:
    """Ask for a line that sells an item."""
    return f"Write one cheerful line about our {name}. Do not mention the price."


if options.port:
    server.run("http", host="127.0.0.1", port=options.port, show_banner=False)
else:
    server.run("stdio", show_banner=False)
database.close()
