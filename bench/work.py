"""The same work, written for each runner."""

import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources import files
from itertools import count
from pathlib import Path

from measure import Job

HERE = Path(__file__).resolve().parent
MINIMAL = [sys.executable, "-S", str(HERE / "server.py")]
NUMBERS = count()


def server_entry(server: list[str]) -> str:
    return f"server: {json.dumps({'command': server[0], 'args': server[1:]})}"


def checked_steps(calls: int) -> Iterable[str]:
    step = '{tool: echo, args: {text: "{{word}} %d"}, expect: {contains: "hello %d"}}'
    return (step % (number, number) for number in range(calls))


def grabbing_steps(calls: int, rule: str) -> Iterable[str]:
    step = '{tool: echo, args: {text: "{{word}} %d"}, grab: .text, expect: {contains: "hello %d", rule: "%s"}}'
    return (step % (number, number, rule.format(number)) for number in range(calls))


@dataclass(frozen=True)
class Work:
    folder: Path
    ocarina: str

    def file(self, suffix: str, *parts: Iterable[str]) -> str:
        """A line at a time: a child's peak memory starts out as that of this process."""
        path = self.folder / f"{next(NUMBERS)}.{suffix}"
        with path.open("w") as file:
            file.writelines(f"{line}\n" for lines in parts for line in lines)
        return str(path)

    def rondo(self, steps: Iterable[str], server: list[str] = MINIMAL) -> str:
        head = [server_entry(server), "keys: {word: hello}", "rondo:"]
        return self.file("yaml", head, (f"  - {step}" for step in steps))

    def play(self, steps: Iterable[str], *flags: str, server: list[str] = MINIMAL) -> Job:
        return Job([self.ocarina, "play", self.rondo(steps, server), *flags])

    def loop(self, items: int) -> Job:
        step = '{loop: %s, tool: echo, args: {text: "{{word}} {{item}}"}, expect: {contains: "hello {{item}}"}}'
        return self.play([step % f"[{','.join(map(str, range(items)))}]"])

    def rows(self, rows: int) -> Job:
        data = self.file("csv", ["n"], map(str, range(rows)))
        step = '{tool: echo, args: {text: "{{word}} {{n}}"}, expect: {contains: "hello {{n}}"}}'
        return self.play([step], "--data", data)

    def reply(self, megabytes: int) -> Job:
        return self.play([f"{{tool: rows, args: {{megabytes: {megabytes}}}, grab: .last, expect: {{equals: end}}}}"])

    def peer(self, calls: int, argument: str = "text", server: list[str] = MINIMAL) -> Job:
        """All calls but the last are its `setup`. The minimal server's count shows that it made them."""
        expected = f'"call": {calls}}}' if server == MINIMAL else "hello"
        last = {"tool": "echo", "args": {argument: "hello"}, "expect": {"contains": [expected]}}
        head = ["name: bench", server_entry(server), f"assert: {json.dumps(last)}", "setup:"]
        setup = (f"  - {{tool: echo, args: {{{argument}: hello {number}}}}}" for number in range(calls - 1))
        return Job([str(files("mcp_assert") / "bin/mcp-assert"), "run", "--suite", self.file("yaml", head, setup)])


def floor(calls: int, argument: str = "text", server: list[str] = MINIMAL) -> Job:
    return Job([sys.executable, "-S", str(HERE / "floor.py"), str(calls), argument, *server])
