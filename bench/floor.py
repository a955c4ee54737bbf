"""A bare JSON-RPC loop that checks nothing. Its time is the floor: the least that the calls can take.

Arguments: the number of calls, the name of the tool's argument, and the server's command.
"""

import json
import subprocess
import sys


def main(calls: str, argument: str, *command: str) -> None:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        stdin, stdout = server.stdin, server.stdout
        assert stdin and stdout

        def send(**message: object) -> None:
            stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            stdin.flush()
            # A request waits for its result, and skips any notifications before it.
            while "id" in message and "result" not in json.loads(stdout.readline()):
                pass

        client = {"clientInfo": {"name": "floor", "version": "1"}, "capabilities": {}}
        send(id=0, method="initialize", params={"protocolVersion": "2025-11-25", **client})
        send(method="notifications/initialized")
        for number in range(1, int(calls) + 1):
            send(id=number, method="tools/call", params={"name": "echo", "arguments": {argument: f"hello {number}"}})


main(*sys.argv[1:])
