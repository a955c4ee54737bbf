"""A lending library on FastMCP. It has no fault, apart from those of FAULTS that its arguments name."""

import os
import sys
import time
import uuid
from typing import Annotated, Literal

from fastmcp import FastMCP
from fastmcp.exceptions import ToolError
from pydantic import BaseModel, Field

FAULTS = {"deep-field", "removed-book", "last-page", "one-format", "leaked-key", "lost-resource"}
planted = set(sys.argv[1:])
if not planted <= FAULTS:
    sys.exit(f"no such fault: {planted - FAULTS}")

server = FastMCP("library", version="1.0.0", strict_input_validation=True)
READS = {"readOnlyHint": True}
BRANCHES = ["Harbour", "Hill", "Market", "Mill", "Park"]


class Shelf(BaseModel):
    room: Annotated[str, Field(pattern=r"^[A-C][0-9]$")]
    row: Annotated[int, Field(ge=1, le=9)] | None = None


class Book(BaseModel):
    id: str
    title: str
    place: str
    on_loan: bool = False


class BranchPage(BaseModel):
    branches: list[str]
    next_cursor: str | None


books: dict[str, Book] = {}
removed: set[str] = set()


def find(book_id: str) -> Book:
    if book_id not in books:
        raise ToolError(f"There is no book {book_id}")
    return books[book_id]


@server.tool
def add_book(title: Annotated[str, Field(min_length=1, max_length=60)], shelf: Shelf | None = None) -> Book:
    """Adds a book to the catalogue."""
    place = shelf.room if shelf else "store"
    if shelf and (shelf.row or "deep-field" in planted):
        place += f"/{shelf.row:02}"
    book = Book(id=uuid.uuid4().hex, title=title, place=place)
    books[book.id] = book
    return book


@server.tool(annotations=READS)
def cite_book(book_id: str, style: Literal["plain", "apa", "bibtex"] = "plain") -> str:
    """Cites a book."""
    forms = {"plain": "%s", "apa": "%s (n.d.)", "bibtex": "@book{title={%s}}"}
    if "one-format" in planted:
        del forms["bibtex"]
    title = find(book_id).title
    return "Citation: " + forms[style] % title


@server.tool
def lend_book(book_id: str) -> Book:
    """Lends a book that is in."""
    book = books[book_id] if book_id in removed and "removed-book" in planted else find(book_id)
    if book.on_loan:
        raise ToolError("That book is already on loan")
    book.on_loan = True
    return book


@server.tool(annotations={"destructiveHint": True})
def remove_book(book_id: str) -> str:
    """Takes a book out of the catalogue."""
    del books[find(book_id).id]
    removed.add(book_id)
    return "It is removed."


@server.tool(annotations=READS)
def list_branches(cursor: str | None = None) -> BranchPage:
    """Lists the branches, two to a page."""
    starts = {None: 0, "from-market": 2, "from-park": 4}
    if cursor not in starts:
        raise ToolError("Unknown cursor")
    start = starts[cursor]
    end = start + 2 if "last-page" in planted else min(start + 2, len(BRANCHES))
    names = [BRANCHES[index] for index in range(start, end)]
    return BranchPage(branches=names, next_cursor=f"from-{BRANCHES[end].lower()}" if end < len(BRANCHES) else None)


@server.tool(annotations=READS)
def status(verbose: bool = False) -> dict[str, object]:
    """Tells how the library is doing."""
    facts: dict[str, object] = {"books": len(books), "clock": int(time.time()), "request": uuid.uuid4().hex}
    if verbose and "leaked-key" in planted:
        facts["catalogue"] = os.environ["CATALOGUE_API_KEY"]
    return facts


@server.resource("library://hours")
def hours() -> str:
    """The opening hours."""
    pages = {} if "lost-resource" in planted else {"hours": "Nine to five"}
    return pages["hours"]


@server.prompt
def recommend(topic: str, age: str = "any") -> str:
    """Asks for a book."""
    return f"Recommend a book on {topic} for a reader of {age} age."


server.run(show_banner=False)
