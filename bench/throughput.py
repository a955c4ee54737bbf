"""Measures the requests a second that `ocarina load` and wrk get from the native server over HTTP."""

import json
import re
import statistics
import subprocess

from measure import Job, run_once
from work import Workload, checked_steps

SECONDS = 2
CALL = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "echo", "arguments": {"text": "hello 0"}}}


def requests_per_second(work: Workload, connections: int, rounds: int) -> tuple[float, float]:
    """The medians for Ocarina and for wrk, which take turns after one round that only warms up."""
    with subprocess.Popen([work.native, "http"], stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            url = server.stdout.readline().strip()
            by_round = [(of_load(work, url, connections), of_wrk(work, url, connections)) for _ in range(rounds + 1)]
        finally:
            server.kill()
    ours, bare = zip(*by_round[1:], strict=True)
    return statistics.median(ours), statistics.median(bare)


def of_load(work: Workload, url: str, users: int) -> float:
    head = [f"server: {{url: {url}}}", "keys: {word: hello}", "rondo:"]
    rondo = work.write_file("yaml", head, (f"  - {step}" for step in checked_steps(1)))
    report = work.folder / "load.json"
    flags = [f"--vus={users}", f"--duration={SECONDS}s", f"--report=json={report}"]
    run_once(Job([work.ocarina, "load", rondo, *flags]), work.folder)
    return float(json.loads(report.read_text())["iterations"]["throughput"])


def of_wrk(work: Workload, url: str, connections: int) -> float:
    lines = ['wrk.method = "POST"', 'wrk.headers["Content-Type"] = "application/json"']
    script = work.write_file("lua", lines, [f"wrk.body = '{json.dumps(CALL)}'"])
    flags = ["--threads=1", f"--connections={connections}", f"--duration={SECONDS}s", f"--script={script}"]
    _, report = run_once(Job(["wrk", *flags, url]), work.folder)
    rate = re.search(r"Requests/sec: *(\S+)", report)
    if not rate or "Non-2xx" in report or "Socket errors" in report:
        raise RuntimeError(f"wrk failed:\n{report}")
    return float(rate[1])
