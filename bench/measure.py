"""Measures the time and the peak memory of whole processes."""

import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Job:
    """A command to measure."""

    command: list[str]
    has_empty_cache: bool = False


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_mib: float

    def __str__(self) -> str:
        return f"{self.seconds * 1000:.1f} ms" if self.seconds < 0.1 else f"{self.seconds:.2f} s"


def run_once(job: Job, folder: Path) -> Measurement:
    with tempfile.TemporaryDirectory(dir=folder) as empty, tempfile.TemporaryFile() as output:
        environment = {**os.environ, "OCARINA_CACHE_DIR": empty if job.has_empty_cache else str(folder / "cache")}
        started = time.perf_counter()
        process = subprocess.Popen(job.command, cwd=folder, env=environment, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            output.seek(0)
            raise SystemExit(f"{job.command} failed:\n{output.read()[-2000:].decode(errors='replace')}")
    return Measurement(seconds, usage.ru_maxrss / 1024)


def side_by_side(jobs: list[Job], rounds: int, folder: Path) -> list[Measurement]:
    """The median time and the highest peak of each job. The jobs take turns, after one round that only warms up."""
    for job in jobs:
        run_once(job, folder)
    by_round = [[run_once(job, folder) for job in jobs] for _ in range(rounds)]
    return [
        Measurement(statistics.median(run.seconds for run in runs), max(run.peak_mib for run in runs))
        for runs in zip(*by_round, strict=True)
    ]
