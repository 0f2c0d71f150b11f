#!/usr/bin/env python3
"""Builds 64 files of mixed weight under a limit of memory. docs/benchmarks/memory.md has the method."""

import hashlib
import json
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from common import argument_parser

# For each weight, how many files have it and how many rows of 10,000 elements its table has.
WEIGHTS = [(44, 10), (14, 100), (6, 600)]
JOBS = 32
# How often a build with room to spare alternates with one that has no limit.
PAIRS = 2
PAGE = os.sysconf("SC_PAGE_SIZE")
SAMPLE_SECONDS = 0.03
SOURCE = """struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, struct ihipStream_t *);
#define ROW ELEMENTS
__attribute__((global)) void kernel_NUMBER(long *to) { *to = sizeof((int[]){TABLE}); }
"""


@dataclass(frozen=True)
class Run:
    wall: float
    peak: int
    restarts: int
    file_peaks: list[int]


def source(number: int, rows: int) -> str:
    return SOURCE.replace("NUMBER", str(number)).replace("TABLE", "ROW " * rows).replace("ELEMENTS", "1," * 10_000)


def resident(pid: str) -> int:
    """The sum over a process and all below it. One that ends meanwhile counts as nothing."""
    try:
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * PAGE
        lists = [Path(f"/proc/{pid}/task/{task}/children").read_text() for task in os.listdir(f"/proc/{pid}/task")]
    except (FileNotFoundError, ProcessLookupError):
        return 0
    return own + sum(map(resident, " ".join(lists).split()))


class Bench:
    def __init__(self, work: Path, rocwrap: str) -> None:
        self.work, self.objects = work, ""
        counts = [rows for files, rows in WEIGHTS for _ in range(files)]
        random.Random(1).shuffle(counts)
        rules = [f"rule hip\n  command = {rocwrap} -nogpuinc -nogpulib -std=c++17 -O2 -c $in -o $out\n"]
        for number, count in enumerate(counts):
            (work / f"{number}.hip").write_text(source(number, count))
            rules.append(f"build {number}.o: hip {number}.hip\n")
        (work / "build.ninja").write_text("".join(rules))
        (work / "system").mkdir()
        for name in ["usr", "opt"]:
            (work / "system" / name).symlink_to(f"/{name}")

    def build(self, jobs: int, limit: int | None, is_first: bool = True, settings: dict[str, str] | None = None) -> Run:
        """Without a limit the default holds. A first build knows nothing of earlier ones."""
        for state in ["dev/shm", "var/tmp"]:
            if is_first:
                shutil.rmtree(self.work / "system" / state, ignore_errors=True)
            (self.work / "system" / state).mkdir(parents=True, exist_ok=True)
        for old in [*self.work.glob("*.o"), *self.work.glob("trace")]:
            old.unlink()
        env = {
            "PATH": os.environ["PATH"],
            "ROCWRAP_TARGETS": "gfx1030",
            "ROCWRAP_SYSTEM_ROOT": str(self.work / "system"),
            "ROCWRAP_TRACE": str(self.work / "trace"),
            "ROCWRAP_MEMORY_LIMIT": "" if limit is None else str(limit),
        } | (settings or {})
        start, peak = time.perf_counter(), 0
        ninja = subprocess.Popen(["ninja", "--quiet", f"-j{jobs}"], cwd=self.work, env=env)
        while ninja.poll() is None:
            peak = max(peak, resident(str(ninja.pid)))
            time.sleep(SAMPLE_SECONDS)
        wall = time.perf_counter() - start
        objects = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(self.work.glob("*.o")))).hexdigest()
        self.objects = self.objects or objects
        if ninja.returncode or objects != self.objects:
            raise SystemExit("the build has failed, or its objects differ from clang's")
        calls = [json.loads(line)["jobs"] for line in (self.work / "trace").read_text().splitlines()]
        restarts = sum(job.get("restarts", 0) for jobs in calls for job in jobs)
        return Run(wall, peak, restarts, [max(job.get("peak", 0) for job in jobs) for jobs in calls])


def show(case: str, run: Run, limit: int | None = None) -> Run:
    share = f"{run.peak / limit:.0%}" if limit else ""
    print(f"| {case} | {run.wall:.1f} | {run.peak >> 20} | {share} | {run.restarts} |", flush=True)
    return run


def find_largest_fixed_jobs(bench: Bench, limit: int, guess: int) -> None:
    """Builds with no limit of memory, until it has found the largest -j that stays below `limit`."""
    jobs, fits = guess, {}
    while 0 < jobs <= JOBS and jobs not in fits:
        fits[jobs] = show(f"-j{jobs}, no limit", bench.build(jobs, 0), limit).peak <= limit
        jobs += 1 if fits[jobs] else -1


def with_room_to_spare(bench: Bench) -> None:
    walls: dict[int | None, list[float]] = {0: [], None: []}
    for _ in range(PAIRS):
        for limit, case in [(0, "no limit"), (None, "the default limit")]:
            walls[limit].append(show(f"-j{JOBS}, {case}", bench.build(JOBS, limit)).wall)
    print(f"With room to spare: {statistics.mean(walls[None]) / statistics.mean(walls[0]):.1%} of the time")


def main() -> None:
    options = argument_parser(__doc__, quick="one build with no limit and one with a limit").parse_args()
    print("| Build | Seconds | Peak, MiB | Of the limit | Restarts |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory(prefix="memory-bench-") as work:
        bench = Bench(Path(work), options.rocwrap)
        plain = show(f"-j{JOBS}, clang's driver", bench.build(JOBS, 0, settings={"ROCWRAP_SPLIT": "false"}))
        print(f"| the files' peaks together | | {sum(plain.file_peaks) >> 20} | | |", flush=True)
        limit = plain.peak // 5
        show(f"-j{JOBS}, limit {limit >> 20} MiB, first build", bench.build(JOBS, limit), limit)
        if not options.quick:
            show("the same, second build", bench.build(JOBS, limit, is_first=False), limit)
            find_largest_fixed_jobs(bench, limit, guess=max(1, limit * 3 // 2 // max(plain.file_peaks)))
            with_room_to_spare(bench)


if __name__ == "__main__":
    main()
