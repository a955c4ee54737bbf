"""Prints the table of docs/performance.md, and exits with 1 if a target is missed. `bench/run` calls it."""

import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from editor import edit_times
from measure import Job, Measurement, run_once, side_by_side
from table import Table, at_least, at_most
from throughput import requests_per_second
from work import Workload, checked_steps, grabbing_steps

# Up to this ratio, two peaks of memory count as the same.
SAME_MEMORY = 1.1


def with_memory(measurement: Measurement) -> str:
    return f"{measurement}, {measurement.peak_mib:.0f} MiB"


def calls(work: Workload, table: Table) -> None:
    rules = [work.play(grabbing_steps(5000, rule)) for rule in ("output.startsWith('hello')", "output.endsWith(' {}')")]
    jobs = [work.play(checked_steps(5000)), *rules, work.peer(5000), work.floor(5000)]
    plain, grabbing, varied, peer, floor = side_by_side(jobs, 21, work.folder)
    ratio = plain.seconds / peer.seconds
    table.print_row("5,000 checked steps", plain, f"mcp-assert {peer}; floor {floor}", ratio, at_most(ratio, 0.8))
    ratio = grabbing.seconds / plain.seconds
    table.print_row("The same with a `grab` and a CEL `rule`", grabbing, "the row above", ratio, at_most(ratio, 1.2))
    table.print_row("The same, where no two rules are alike", varied, "the first row", varied.seconds / plain.seconds)


def one_call(work: Workload, table: Table) -> None:
    ours, peer, floor = side_by_side([work.play(checked_steps(1)), work.peer(1), work.floor(1)], 201, work.folder)
    ratio = ours.seconds / peer.seconds
    table.print_row("One checked call", ours, f"mcp-assert {peer}; floor {floor}", ratio, at_most(ratio, 1.0))


def native(work: Workload, table: Table) -> None:
    server = [work.native, "stdio"]
    jobs = [work.play(checked_steps(count), server=server) for count in (5000, 1)]
    jobs += [work.floor(count, server=server) for count in (5000, 1)]
    ours, our_start, floor, floor_start = side_by_side(jobs, 51, work.folder)
    ratio = ours.seconds / floor.seconds
    table.print_row("5,000 checked steps on the native server", ours, f"floor {floor}", ratio, at_most(ratio, 2))
    start = our_start.seconds - floor_start.seconds
    others = f"one call {our_start}; floor {floor_start}"
    table.print_row("Ocarina's own cost for a start", f"{start * 1000:.1f} ms", others, None)
    step = (ours.seconds - floor.seconds - start) / 4999
    floor_step = (floor.seconds - floor_start.seconds) / 4999
    others = f"a call of the floor {floor_step * 1e6:.1f} µs"
    table.print_row("Ocarina's own cost for a checked step", f"{step * 1e6:.1f} µs", others, None)


def empty_cache(work: Workload, table: Table) -> None:
    server = work.everything
    step = "{tool: get-structured-content, args: {location: Chicago}, grab: .conditions, expect: {contains: rain}}"
    warm = work.play([step] * 6, server=server)
    jobs = [replace(warm, has_empty_cache=True), warm, work.peer(6, "message", server), work.floor(6, "message", server)]
    cold, ours, peer, floor = side_by_side(jobs, 21, work.folder)
    ratio = cold.seconds / ours.seconds
    others = f"warm {ours}; mcp-assert {peer}; floor {floor}"
    table.print_row("Six calls to server-everything, empty cache", cold, others, ratio, at_most(ratio, 1.05))


def shared(work: Workload, table: Table) -> None:
    fifty, one = side_by_side([work.shared_suite(50), work.shared_suite(1)], 11, work.folder)
    ratio = fifty.seconds / one.seconds
    table.print_row("50 one-step rondos on a shared server-everything", fifty, f"one {one}", ratio, at_most(ratio, 1.3))


def concurrent(work: Workload, table: Table) -> None:
    # A run that asks nothing of a server does not start it, so the empty one lists the tools.
    jobs = [work.slow_calls(1000), work.play(["{list_tools: true}"], server=work.everything)]
    ours, empty = side_by_side(jobs, 5, work.folder)
    target = at_most(ours.seconds - empty.seconds, 1.2, "s more")
    table.print_row("1,000 calls of 50 ms at `concurrency: 50`", ours, f"an empty run {empty}", None, target)


def audit(work: Workload, table: Table) -> None:
    default, everything = side_by_side([work.audit(), work.audit("--call=all")], 5, work.folder)
    name = "An audit of 20 tools, 8 of them read-only"
    table.print_row(name, default, f"with `--call all` {everything}", None, at_most(default.seconds, 5, "s"))


def editor(work: Workload, table: Table) -> None:
    rondo = work.rondo(grabbing_steps(500, "output.endsWith(' {}')"))
    run_once(Job([work.ocarina, "lock", rondo]), work.folder)
    diagnostics, completion = (seconds * 1000 for seconds in edit_times(work.ocarina, Path(rondo), 51))
    name = "From an edit of 500 steps to its diagnostics"
    target = at_most(max(diagnostics, completion), 50, "ms")
    table.print_row(name, f"{diagnostics:.1f} ms", f"to a completion {completion:.1f} ms", None, target)


def compare_with_tenth(
    name: str, job: Callable[[int], Job], size: int, work: Workload, table: Table, max_mib: int = 200
) -> None:
    """Compares a job with one a tenth of its size, to show whether time grows in proportion."""
    whole, tenth = side_by_side([job(size), job(size // 10)], 3, work.folder)
    ratio = whole.seconds / tenth.seconds
    targets = [at_most(ratio, 12), at_most(whole.peak_mib, max_mib, "MiB")]
    table.print_row(name, with_memory(whole), f"a tenth {tenth}", ratio, *targets)


def scale(work: Workload, table: Table) -> None:
    compare_with_tenth("50,000 steps", lambda steps: work.play(checked_steps(steps)), 50_000, work, table)
    compare_with_tenth("100,000 loop items", work.loop, 100_000, work, table)
    compare_with_tenth("100,000 data rows", work.rows, 100_000, work, table)


def growth(work: Workload, table: Table) -> None:
    compare_with_tenth("20,000 data rows with a secret column", work.secret_rows, 20_000, work, table)
    compare_with_tenth("20,000 loop items whose `when` reads the list", work.filtered_loop, 20_000, work, table)


def reply(work: Workload, table: Table) -> None:
    compare_with_tenth("A 100 MB reply with a `grab`", work.reply, 100, work, table, max_mib=300)


def compare_memory(name: str, whole_job: Job, tenth_job: Job, work: Workload, table: Table) -> None:
    """Compares a job's memory with that of one a tenth of its size, which comes first to warm up too."""
    [tenth] = side_by_side([tenth_job], 1, work.folder)
    whole, _ = run_once(whole_job, work.folder)
    ratio = whole.peak_mib / tenth.peak_mib
    table.print_row(name, with_memory(whole), f"a tenth {with_memory(tenth)}", ratio, at_most(ratio, SAME_MEMORY))


def memory(work: Workload, table: Table) -> None:
    server = [work.native, "stdio"]
    whole, tenth = (work.rows(count, server) for count in (1_000_000, 100_000))
    compare_memory("Memory for a million data rows", whole, tenth, work, table)
    rondo = work.rondo(checked_steps(1), server)
    whole, tenth = (Job([work.ocarina, "load", rondo, f"--iterations={count}"]) for count in (200_000, 20_000))
    compare_memory("Memory of `load` over 200,000 iterations", whole, tenth, work, table)


def load(work: Workload, table: Table) -> None:
    for users, name in ((1, "one user"), (50, "50 users")):
        ours, bare = requests_per_second(work, users, 5)
        name = f"`load` on the native server over HTTP, {name}"
        table.print_row(name, f"{ours:,.0f}/s", f"wrk {bare:,.0f}/s", ours / bare, at_least(ours / bare, 0.7))


MEASURES = [calls, one_call, native, empty_cache, shared, concurrent, audit, editor, scale, growth, reply, memory, load]


def main(programs: str, everything_script: str, *wanted: str) -> None:
    """`programs` is the folder that cargo has built into."""
    names = [measure.__name__ for measure in MEASURES]
    if not set(wanted) <= set(names):
        print(f"usage: bench/run [{' | '.join(names)}]…", file=sys.stderr)
        sys.exit(2)
    ocarina, native_program = (str(Path(programs, name).resolve()) for name in ("ocarina", "ocarina-bench-native"))
    table = Table()
    table.print_header()
    for measure in MEASURES:
        if not wanted or measure.__name__ in wanted:
            with tempfile.TemporaryDirectory() as folder:
                measure(Workload(Path(folder), ocarina, native_program, ["node", everything_script, "stdio"]), table)
    if table.missed:
        sys.exit(f"\nMissed: {'; '.join(table.missed)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
