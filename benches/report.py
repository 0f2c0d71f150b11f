#!/usr/bin/env python3
"""Checks the report against real builds, and times it on large traces. docs/benchmarks/report.md has the method."""

import json
import os
import random
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from common import FLAGS, SMALL_FILE, ggml_argument_parser

FILES = ["argsort", "norm", "rope", "softmax"]
# For each made-up trace, its number of jobs and how many of them a call has.
TRACES = [(100_000, 10), (1_000_000, 10), (1_000_000, 1)]
TARGETS = ["gfx906", "gfx1030", "gfx1031", "gfx1100", "gfx1101"]
# One that shares nothing, the donor of a twin, and the donor of a front end.
DROPPED = ["gfx906", "gfx1030", "gfx1100"]


def timed(words: list[str], **options: Any) -> tuple[float, float, int]:
    """The wall and processor seconds of a command with all that it starts, and its peak memory."""
    start, child = time.perf_counter(), subprocess.Popen(words, stdout=subprocess.DEVNULL, **options)
    _, child.returncode, usage = os.wait4(child.pid, 0)
    if child.returncode:
        raise SystemExit(f"failed: {words}")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss << 10


def build(work: Path, name: str, targets: list[str]) -> float:
    """The processor seconds that make really takes for one file."""
    directory = work / "-".join(targets)
    directory.mkdir(exist_ok=True)
    env = {"PATH": os.environ["PATH"], "ROCWRAP_TARGETS": ",".join(targets), "ROCWRAP_TRACE": str(directory / "trace")}
    words = ["taskset", "--cpu-list", "0", "make", "-f", "../Makefile", f"{name}.o"]
    return timed(words, cwd=directory, env=env, stderr=subprocess.DEVNULL)[1]


def accuracy(rocwrap: str, ggml: Path, work: Path, files: list[str]) -> None:
    """Each file is built for all lists at once on one core, so that the machine's changing speed affects them alike."""
    command = " ".join([rocwrap, *FLAGS, f"-I{ggml}/include -I{ggml}/src -x hip -c $< -o $@"])
    (work / "Makefile").write_text(f"%.o: {ggml}/src/ggml-cuda/%.cu\n\t{command}\n")
    lists = {dropped: [target for target in TARGETS if target != dropped] for dropped in ["", *DROPPED]}
    seconds = dict.fromkeys(lists, 0.0)
    with ThreadPoolExecutor(len(lists)) as pool:
        for name in files:
            builds = {dropped: pool.submit(build, work, name, targets) for dropped, targets in lists.items()}
            seconds = {dropped: seconds[dropped] + builds[dropped].result() for dropped in lists}
    report = json.loads(subprocess.check_output([rocwrap, "report", "--json", work / "-".join(TARGETS) / "trace"]))
    print("| Figure | Report | Measured | Off by |\n|---|---|---|---|")
    rows = {"the whole build": (report["processor_seconds"], seconds[""])}
    for row in report["targets"]:
        if row["target"] in DROPPED:
            case = f"dropping {row['target']}, which took {row['seconds']:.1f}"
            rows[case] = (row["dropping_saves_seconds"], seconds[""] - seconds[row["target"]])
    for case, (reported, measured) in rows.items():
        print(f"| {case} | {reported:.2f} | {measured:.2f} | {reported / measured - 1:+.1%} |", flush=True)


def write_trace(path: Path, jobs: int, jobs_in_call: int) -> None:
    """A made-up build on 16 cores."""
    rng, free_at = random.Random(1), [1_800_000_000_000_000] * 16
    with path.open("w") as trace:
        for number in range(jobs // jobs_in_call):
            lane, offset, made = free_at.index(min(free_at)), 0, []
            for index in range(jobs_in_call):
                wall = int(rng.lognormvariate(13, 1.2))
                made.append(
                    {"kind": ["pass", "link"][index % 2], "target": TARGETS[index // 2 % 5], "how": "compiled"}
                    | {"start": offset, "wall": wall, "cpu": wall, "peak": rng.randrange(1 << 30), "bytes": wall // 9}
                )
                offset += wall + 200
            file = f"/var/tmp/portage/sci-libs/kernels-7.2/work/library/src/group-{number % 97}/instance-{number}.hip"
            call = {"format": 1, "kind": "compile", "file": file, "start": free_at[lane], "wall": offset, "cpu": offset}
            trace.write(json.dumps(call | {"cores": 16, "jobs": made}, separators=(",", ":")) + "\n")
            free_at[lane] += offset + 3000


def speed(rocwrap: str, work: Path, traces: list[tuple[int, int]]) -> None:
    print("| Jobs | In each call | Trace, MiB | Seconds | On the processor | Peak, MiB |\n|---|---|---|---|---|---|")
    for jobs, jobs_in_call in traces:
        write_trace(work / "trace", jobs, jobs_in_call)
        wall, processor, peak = sorted(timed([rocwrap, "report", str(work / "trace")]) for _ in range(3))[1]
        size = (work / "trace").stat().st_size >> 20
        print(f"| {jobs:,} | {jobs_in_call} | {size} | {wall:.2f} | {processor:.2f} | {peak >> 20} |", flush=True)


def main() -> None:
    parser = ggml_argument_parser(__doc__, quick="one small file, and the smallest trace")
    parser.add_argument("parts", nargs="*", default=["accuracy", "speed"], help="accuracy or speed")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="report-bench-") as work:
        if "accuracy" in options.parts:
            accuracy(options.rocwrap, options.ggml, Path(work), [SMALL_FILE] if options.quick else FILES)
        if "speed" in options.parts:
            speed(options.rocwrap, Path(work), TRACES[:1] if options.quick else TRACES)


if __name__ == "__main__":
    main()
