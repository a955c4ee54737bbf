"""Timing whole processes."""

import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Job:
    command: list[str]
    has_empty_cache: bool = False


@dataclass(frozen=True)
class Figure:
    seconds: float
    peak_mib: float

    def __str__(self) -> str:
        return f"{self.seconds * 1000:.1f} ms" if self.seconds < 0.1 else f"{self.seconds:.2f} s"


def once(job: Job, folder: Path) -> Figure:
    with tempfile.TemporaryDirectory(dir=folder) as empty, tempfile.TemporaryFile() as said:
        environment = {**os.environ, "OCARINA_CACHE_DIR": empty if job.has_empty_cache else str(folder / "cache")}
        started = time.perf_counter()
        process = subprocess.Popen(job.command, cwd=folder, env=environment, stdout=said, stderr=said)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            said.seek(0)
            raise SystemExit(f"{job.command} failed:\n{said.read()[-2000:].decode(errors='replace')}")
    return Figure(seconds, usage.ru_maxrss / 1024)


def side_by_side(jobs: list[Job], rounds: int, folder: Path) -> list[Figure]:
    """The median time and the highest peak of each. They take turns, after one round that only warms up."""
    taken = [[once(job, folder) for job in jobs] for _ in range(rounds + 1)][1:]
    return [
        Figure(statistics.median(run.seconds for run in runs), max(run.peak_mib for run in runs))
        for runs in zip(*taken, strict=True)
    ]
