#!/usr/bin/env python3
"""Measures the client's part of a build through a cluster. docs/benchmarks/cluster.md has the method."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import RADEON, SAMPLE, SMALL_FILE, TARGETS, compile_words, ggml_argument_parser

# The number of files in ggml's HIP back end, of which the sample is drawn.
GGML_FILES = 150
CLIENT_CORES = 8
WORKER_CORES = [4, 16, 64]


@dataclass(frozen=True)
class Run:
    processor: float
    jobs: list[dict[str, Any]]
    output: bytes

    def total(self, field: str) -> int:
        return sum(job.get(field, 0) for job in self.jobs)


class Bench:
    def __init__(self, work: Path, rocwrap: str) -> None:
        self.work, self.rocwrap = work, rocwrap
        runner = "--buildbox-run=/usr/bin/buildbox-run-hosttools"
        options = [f"--bind=unix:{work}/socket", f"--jobs={os.cpu_count()}", "--log-level=error"]
        env = os.environ | {"BUILDBOX_STAGER": "copy-or-link"}
        self.server = subprocess.Popen(["buildbox-casd", runner, *options, work / "store"], env=env)
        while not (work / "socket").exists() and self.server.poll() is None:
            time.sleep(0.01)

    def compile(self, words: list[str], is_remote: bool) -> Run:
        trace, output = self.work / "trace", self.work / words[-1]
        trace.unlink(missing_ok=True)
        env = {"PATH": os.environ["PATH"], "ROCWRAP_TRACE": str(trace)}
        if is_remote:
            env |= {"ROCWRAP_CLUSTER_URL": f"unix:{self.work}/socket", "ROCWRAP_CLUSTER_LOCAL_JOBS": "0"}
        else:
            env |= {"ROCWRAP_CACHE_JOBS": str(os.cpu_count())}
        with (self.work / "errors").open("w") as errors:
            child = subprocess.Popen([self.rocwrap, *words], cwd=self.work, env=env, stderr=errors)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode or "rocwrap: " in (self.work / "errors").read_text():
            raise SystemExit(f"failed: {words}\n{(self.work / 'errors').read_text()}")
        return Run(usage.ru_utime + usage.ru_stime, json.loads(trace.read_text())["jobs"], output.read_bytes())

    def round_trip(self) -> float:
        """The median of what a small pass takes longer through the cluster, in seconds. The compiler is there."""
        added = []
        for number in range(9):
            (self.work / "small.hip").write_text(f"#include <hip/hip_runtime.h>\n__global__ void k{number}() {{}}\n")
            words = [f"--offload-arch={TARGETS[0]}", "-O2", "-c", "small.hip", "-o", "small.o"]
            here, there = (self.compile(words, is_remote).jobs[0]["wall"] for is_remote in [False, True])
            added.append((there - here) / 1e6)
        return statistics.median(added)


def measure(bench: Bench, ggml: Path, name: str, targets: list[str], files: list[str]) -> list[Run]:
    pairs = []
    for file in files:
        # The macro keeps the server's action cache from serving one list with the other's passes.
        words = compile_words(ggml, file, [f"-DTARGETS={len(targets)}"], targets)
        here, there = (bench.compile(words, is_remote) for is_remote in [False, True])
        if here.output != there.output:
            raise SystemExit(f"the objects of {file} differ")
        pairs.append((here, there))
        show(f"{name}, {Path(file).name}", [(here, there)])
    show(f"{name}, all", pairs)
    return [there for _, there in pairs]


def show(case: str, pairs: list[tuple[Run, Run]]) -> None:
    local, client = (sum(pair[side].processor for pair in pairs) for side in [0, 1])
    remote, sent, received = (sum(there.total(field) for _, there in pairs) for field in ["remote", "sent", "received"])
    sizes = " | ".join(f"{size / len(pairs) / 2**20:.1f}" for size in [sent, received])
    print(f"| {case} | {local:.1f} | {client:.2f} | 1/{local / client:.1f} | {remote / 1e6:.1f} | {sizes} |", flush=True)


def model(runs: list[Run], round_trip: float) -> None:
    """A build takes as long as its slowest part: the workers, the client, a link of 1 Gbit/s, or its longest job."""
    scale = GGML_FILES / len(runs)
    jobs = [job for run in runs for job in run.jobs if "worker" in job]
    fixed = {
        f"the client's {CLIENT_CORES} cores": scale * sum(run.processor for run in runs) / CLIENT_CORES,
        "the network": scale * max(sum(run.total(way) for run in runs) for way in ["sent", "received"]) / 125e6,
        "the longest job": max(job["remote"] for job in jobs) / 1e6,
    }
    print(f"\nThe model, in seconds: {', '.join(f'{name} {seconds:.0f}' for name, seconds in fixed.items())}")
    for cores in WORKER_CORES:
        parts = fixed | {"the workers": scale * sum(job["remote"] / 1e6 + round_trip for job in jobs) / cores}
        limit = max(parts, key=lambda name: parts[name])
        print(f"{cores} worker cores: {parts[limit]:.0f}, limited by {limit}")


def main() -> None:
    parser = ggml_argument_parser(__doc__, quick="one small file for four targets")
    parser.add_argument("files", nargs="*", default=SAMPLE, help="files of ggml-cuda without .cu; by default the sample")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="cluster-bench-") as work:
        bench = Bench(Path(work), options.rocwrap)
        try:
            round_trip = bench.round_trip()
            print(f"A round trip adds {round_trip:.3f} s to a pass.\n")
            print(f"| Case | Local | Client | Share | Workers | Sent, MiB | Received, MiB |\n{'|---' * 7}|")
            measure(bench, options.ggml, "four targets", TARGETS, [SMALL_FILE] if options.quick else options.files)
            if not options.quick:
                model(measure(bench, options.ggml, "Radeon", RADEON, options.files), round_trip)
        finally:
            bench.server.terminate()
            bench.server.wait()


if __name__ == "__main__":
    main()
