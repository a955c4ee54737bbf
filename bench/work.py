"""Writes the same work for Ocarina, for mcp-assert (the peer) and for the native loop (the floor), and makes a job of each."""

import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources import files
from itertools import count
from pathlib import Path
from uuid import uuid4

from measure import Job

HERE = Path(__file__).resolve().parent
MINIMAL_SERVER = [sys.executable, "-S", str(HERE / "server.py")]
FILE_NUMBERS = count()


def server_entry(server: list[str]) -> str:
    return f"server: {json.dumps({'command': server[0], 'args': server[1:]})}"


def checked_steps(calls: int) -> Iterable[str]:
    step = '{tool: echo, args: {text: "{{word}} %d"}, expect: {contains: "hello %d"}}'
    return (step % (number, number) for number in range(calls))


def grabbing_steps(calls: int, rule: str) -> Iterable[str]:
    step = '{tool: echo, args: {text: "{{word}} %d"}, grab: .text, expect: {contains: "hello %d", rule: "%s"}}'
    return (step % (number, number, rule.format(number)) for number in range(calls))


@dataclass(frozen=True)
class Workload:
    """Makes jobs, and writes their input files into `folder`."""

    folder: Path
    ocarina: str
    native: str
    everything: list[str]

    def write_file(self, suffix: str, *parts: Iterable[str]) -> str:
        """Writes a line at a time, because a child process starts with the peak memory of this one."""
        path = self.folder / f"{next(FILE_NUMBERS)}.{suffix}"
        with path.open("w") as file:
            file.writelines(f"{line}\n" for lines in parts for line in lines)
        return str(path)

    def rondo(self, steps: Iterable[str], server: list[str] = MINIMAL_SERVER) -> str:
        head = [server_entry(server), "keys: {word: hello}", "rondo:"]
        return self.write_file("yaml", head, (f"  - {step}" for step in steps))

    def play(self, steps: Iterable[str], *flags: str, server: list[str] = MINIMAL_SERVER) -> Job:
        return Job([self.ocarina, "play", self.rondo(steps, server), *flags])

    def loop(self, items: int) -> Job:
        step = '{loop: %s, tool: echo, args: {text: "{{word}} {{item}}"}, expect: {contains: "hello {{item}}"}}'
        return self.play([step % f"[{','.join(map(str, range(items)))}]"])

    def rows(self, rows: int, server: list[str] = MINIMAL_SERVER) -> Job:
        data = self.write_file("csv", ["n,email"], (f"{row},user-{row}@example.com" for row in range(rows)))
        step = '{tool: echo, args: {text: "{{word}} {{n}}"}, expect: {contains: "hello {{n}}"}}'
        return self.play([step], "--data", data, server=server)

    def secret_rows(self, rows: int) -> Job:
        data = self.write_file("csv", ["password"], (f"pw-{uuid4().hex}" for _ in range(rows)))
        head = [server_entry(MINIMAL_SERVER), "secrets: [password]"]
        rondo = self.write_file("yaml", head, ['rondo: [{tool: echo, args: {text: "{{password}}"}}]'])
        return Job([self.ocarina, "play", rondo, "--data", data])

    def filtered_loop(self, items: int) -> Job:
        step = '{loop: "{{items}}", when: index < size(items), tool: echo, args: {text: "{{item}}"}}'
        return self.play([f"{{value: {list(range(items))}, echo: items}}", step])

    def reply(self, megabytes: int) -> Job:
        return self.play([f"{{tool: rows, args: {{megabytes: {megabytes}}}, grab: .last, expect: {{equals: end}}}}"])

    def shared_suite(self, rondos: int) -> Job:
        """The project has a folder of its own, since the rondos beside it would belong to it."""
        folder = self.folder / f"project-{next(FILE_NUMBERS)}"
        folder.mkdir()
        project = folder / "ocarina.yaml"
        server = {"command": self.everything[0], "args": self.everything[1:], "shared": True}
        project.write_text(json.dumps({"server": server}))
        step = "{tool: echo, args: {message: hello}, expect: {contains: hello}}"
        for number in range(rondos):
            (folder / f"{number}.yaml").write_text(f"rondo: [{step}]")
        return Job([self.ocarina, "play", str(project)])

    def slow_calls(self, calls: int) -> Job:
        """Each call takes server-everything 50 ms, and 50 are in flight at a time."""
        call = "tool: trigger-long-running-operation, args: {duration: 0.05, steps: 1}, expect: {contains: completed}"
        return self.play([f"{{loop: {list(range(calls))}, concurrency: 50, {call}}}"], server=self.everything)

    def audit(self, *flags: str) -> Job:
        return Job([self.ocarina, "audit", "--seed=1", *flags, sys.executable, "-S", str(HERE / "notes_server.py")])

    def peer(self, calls: int, argument: str = "text", server: list[str] = MINIMAL_SERVER) -> Job:
        """mcp-assert checks one call, so the others are its `setup`. The minimal server's count shows that they ran."""
        expected = f'"call": {calls}}}' if server == MINIMAL_SERVER else "hello"
        last = {"tool": "echo", "args": {argument: "hello"}, "expect": {"contains": [expected]}}
        head = ["name: bench", server_entry(server), f"assert: {json.dumps(last)}", "setup:"]
        setup = (f"  - {{tool: echo, args: {{{argument}: hello {number}}}}}" for number in range(calls - 1))
        suite = self.write_file("yaml", head, setup)
        return Job([str(files("mcp_assert") / "bin/mcp-assert"), "run", "--suite", suite])

    def floor(self, calls: int, argument: str = "text", server: list[str] = MINIMAL_SERVER) -> Job:
        return Job([self.native, "loop", str(calls), argument, *server])
