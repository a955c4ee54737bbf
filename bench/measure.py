"""Measures the time and the peak memory of whole processes."""

import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

PIPE_BYTES = 1 << 16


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


def run_once(job: Job, folder: Path) -> tuple[Measurement, str]:
    """Reads the job's output from a pipe as it comes, as CI does, and returns the end of it too."""
    with tempfile.TemporaryDirectory(dir=folder) as empty:
        environment = {**os.environ, "OCARINA_CACHE_DIR": empty if job.has_empty_cache else str(folder / "cache")}
        started = time.perf_counter()
        with subprocess.Popen(
            job.command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ) as process:
            assert process.stdout
            end = b""
            while piece := os.read(process.stdout.fileno(), PIPE_BYTES):
                end = (end + piece)[-4000:]
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
            process.returncode = os.waitstatus_to_exitcode(status)
    output = end.decode(errors="replace")
    if process.returncode:
        raise RuntimeError(f"{job.command} failed:\n{output}")
    return Measurement(seconds, usage.ru_maxrss / 1024), output


def side_by_side(jobs: list[Job], rounds: int, folder: Path) -> list[Measurement]:
    """The median time and the highest peak of each job. The jobs take turns, after one round that only warms up."""
    for job in jobs:
        run_once(job, folder)
    by_round = [[run_once(job, folder)[0] for job in jobs] for _ in range(rounds)]
    return [
        Measurement(statistics.median(run.seconds for run in runs), max(run.peak_mib for run in runs))
        for runs in zip(*by_round, strict=True)
    ]
