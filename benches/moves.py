#!/usr/bin/env python3
"""Times the cache where the sources have moved, and on the long steps. docs/benchmarks/moves.md has the method."""

import json
import os
import random
import shutil
import statistics
import string
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from common import (
    CACHES,
    DATA,
    SAMPLE,
    SETTLE_SECONDS,
    SMALL_FILE,
    TARGETS,
    compile_words,
    environment,
    ggml_argument_parser,
    server_seconds,
    start_sccache,
    tool_commands,
)

# Files of ggml-cuda whose kernels take from a fraction of a second to several.
RDC_FILES = "acc argsort concat convert cumsum gla mmid pool2d rope solve_tri unary".split()
# Clang 21 and 22 divide each target's code among eight threads, and other releases do not.
RDC_VARIANTS = {"new": "--offload-new-driver", "serial": "-flto-partitions=1"}
HITS = 9
LARGE_BYTES = 50 << 20
QUICK_ROWS = [f"moved:{SMALL_FILE}"]
DEFAULT_ROWS = [*QUICK_ROWS, f"moved+g:{SMALL_FILE}", "next", "rdc", "rdc+new+serial", "large"]


@dataclass(frozen=True)
class Run:
    processor: float
    wall: float
    peak_bytes: int
    output: bytes


class Bench:
    """Several trees in one directory, and an empty cache for each tool."""

    def __init__(self, work: Path, rocwrap: str) -> None:
        self.work, self.rocwrap = work, rocwrap
        self.env = environment(work) | {"CCACHE_BASEDIR": str(work)}
        self.server = start_sccache(self.env, [])

    def close(self) -> None:
        self.server.terminate()
        self.server.wait()

    def unpack(self, ggml: Path, name: str) -> Path:
        tree = self.work / name
        for part in ["include", "src"]:
            shutil.copytree(ggml / part, tree / part, copy_function=shutil.copyfile)
        (tree / "build").mkdir()
        return tree

    def commands(self, words: list[str], tree: Path) -> dict[str, list[str]]:
        return tool_commands(self.rocwrap, words, self.env, tree / "build")

    def time(self, words: list[str], tree: Path, extra_env: dict[str, str] | None = None) -> Run:
        output = tree / "build" / words[words.index("-o") + 1]
        output.unlink(missing_ok=True)
        server, start = server_seconds(self.server.pid), time.perf_counter()
        child = subprocess.Popen(words, env=self.env | (extra_env or {}), cwd=output.parent, stderr=subprocess.DEVNULL)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        if child.returncode:
            raise SystemExit(f"failed: {words}")
        served = server_seconds(self.server.pid) - server if words[0] == "sccache" else 0
        return Run(usage.ru_utime + usage.ru_stime + served, wall, usage.ru_maxrss << 10, output.read_bytes())

    def counts(self) -> str:
        """What rocwrap has found and compiled since the last call."""
        report = subprocess.check_output([self.rocwrap, "cache", "stats", "--json", "--zero"], env=self.env)
        counts = json.loads(report)["counts"].items()
        return " ".join(f"{name}={count}" for name, count in counts if count and name.startswith("pass."))


def show(case: str, seconds: dict[str, float], wrong: set[str], note: str = "") -> None:
    if "rocwrap" in wrong:
        raise SystemExit(f"rocwrap's object differs from a fresh one in {case}")
    cells = [f"{seconds[tool]:.3g}{', other bytes' * (tool in wrong)}" if tool in seconds else "" for tool in CACHES]
    gain = min(seconds[tool] for tool in seconds if tool != "rocwrap") / seconds["rocwrap"]
    print(f"| {case} | {' | '.join(cells)} | {gain:.3g}x | {note} |", flush=True)


def moved(bench: Bench, ggml: Path, names: list[str], has_debug: bool) -> None:
    """Each hit is the first in a tree of its own."""
    if not has_debug:
        # ggml's objects hold __FILE__.
        bench.env["ROCWRAP_CACHE_BASE_DIR"] = str(bench.work)
    trees = [bench.unpack(ggml, f"tree-{number}") for number in range(HITS + 1)]
    bench.close()
    Path(bench.env["SCCACHE_SERVER_UDS"]).unlink(missing_ok=True)
    bench.server = start_sccache(bench.env | {"SCCACHE_BASEDIRS": ":".join(map(str, trees))}, [])
    time.sleep(SETTLE_SECONDS)
    for name in names:
        runs: dict[str, list[Run]] = {tool: [] for tool in CACHES}
        for tree in trees:
            flags = ["-g", f"-ffile-prefix-map={tree}=/usr/src/debug/ggml"] * has_debug
            commands = bench.commands(compile_words(tree, name, flags), tree)
            for tool in CACHES:
                # A tool that has missed in the second tree would do so in all.
                if len(runs[tool]) < 2 or runs[tool][1].wall < runs[tool][0].wall / 2:
                    runs[tool].append(bench.time(commands[tool], tree))
        fresh = bench.time(commands["clang"], trees[-1]).output
        seconds = {tool: statistics.median(run.processor for run in runs[tool][1:]) for tool in CACHES}
        wrong = {tool for tool in CACHES if any(run.output != fresh for run in runs[tool][1:])}
        show(f"{Path(name).name} in another directory{', -g' * has_debug}", seconds, wrong)


def next_release(bench: Bench, releases: list[Path], names: list[str]) -> None:
    """Every file of ggml reads ggml.h, which changes with each release. So both peers miss, and only ccache runs."""
    if missing := [str(release) for release in releases if not release.is_dir()]:
        print(f"| next release | SKIPPED: needs {' and '.join(missing)} |")
        return
    bench.env["ROCWRAP_CACHE_BASE_DIR"] = str(bench.work)
    old, new = (bench.unpack(release, f"release-{number}") for number, release in enumerate(releases))
    time.sleep(SETTLE_SECONDS)
    sums = {"ccache": 0.0, "rocwrap": 0.0}
    for name in [name for name in names if (old / f"src/ggml-cuda/{name}.cu").exists()]:
        bench.time(bench.commands(compile_words(old, name, []), old)["rocwrap"], old)
        bench.counts()
        commands = bench.commands(compile_words(new, name, []), new)
        runs = {tool: bench.time(commands[tool], new) for tool in sums}
        wrong = {"rocwrap"} if runs["rocwrap"].output != runs["ccache"].output else set()
        show(f"{Path(name).name}, next release", {tool: runs[tool].processor for tool in sums}, wrong, bench.counts())
        sums = {tool: sums[tool] + runs[tool].processor for tool in sums}
    show("all of these, next release", sums, set())


def rdc(bench: Bench, ggml: Path, flags: list[str]) -> None:
    """Neither peer caches a link, so plain clang stands for them."""
    tree = bench.unpack(ggml, "tree")
    flags = ["-fgpu-rdc", *flags]

    def compile_one(name: str) -> None:
        bench.time([bench.rocwrap, *compile_words(tree, name, flags)], tree)

    def link(case: str, targets: list[str], extra_env: dict[str, str]) -> None:
        words = [f"--offload-arch={target}" for target in targets] + ["-O3", "-shared", *flags]
        commands = bench.commands([*words, *(f"{name}.o" for name in RDC_FILES), "-o", "lib.so"], tree)
        plain, own = bench.time(commands["clang"], tree), bench.time(commands["rocwrap"], tree, extra_env)
        if own.output != plain.output:
            raise SystemExit(f"the libraries differ in {case}")
        print(
            f"| {' '.join(['rdc link', *flags[1:]])}, {case} | clang: {plain.processor:.3g} ({plain.wall:.3g}) | "
            f"| {own.processor:.3g} ({own.wall:.3g}) "
            f"| {plain.processor / own.processor:.3g}x ({plain.wall / own.wall:.3g}x) | |",
            flush=True,
        )

    for name in RDC_FILES:
        compile_one(name)
    link("cold on two cores", TARGETS, {"ROCWRAP_CACHE_JOBS": "2"})
    with (tree / f"src/ggml-cuda/{RDC_FILES[0]}.cu").open("a") as source:
        source.write("int host_only_addition() { return 1; }\n")
    compile_one(RDC_FILES[0])
    link("after a host edit", TARGETS, {})
    link("a target dropped", TARGETS[1:], {})


def large(bench: Bench) -> None:
    """Random letters, so that the object does not shrink in the cache."""
    tree = bench.work / "tree"
    (tree / "build").mkdir(parents=True)
    random.seed(1)
    rows = ("".join(random.choices(string.ascii_letters, k=1023)) for _ in range(LARGE_BYTES >> 10))
    table = "".join(f'"{row}",\n' for row in rows)
    (tree / "large.hip").write_text(f"#include <hip/hip_runtime.h>\n__device__ char table[][1024] = {{\n{table}}};\n")
    time.sleep(SETTLE_SECONDS)
    words = [f"--offload-arch={target}" for target in TARGETS] + ["-O2", "-c", "../large.hip", "-o", "large.o"]
    commands = bench.commands(words, tree)
    plain = bench.time(commands["clang"], tree)
    for case in ["miss", "hit"]:
        own = bench.time(commands["rocwrap"], tree)
        if own.output != plain.output:
            raise SystemExit("the large objects differ")
        print(
            f"| {len(own.output) >> 20} MiB object, {case} | clang: {plain.peak_bytes >> 20} MiB | "
            f"| {own.peak_bytes >> 20} MiB | {own.peak_bytes / plain.peak_bytes:.2f} of clang's | {own.processor:.3g} s |",
            flush=True,
        )


def main() -> None:
    parser = ggml_argument_parser(__doc__, quick="one small file in another directory")
    releases = [DATA / f"ggml-0.3.{number}" for number in (34, 35)]
    parser.add_argument("--releases", type=Path, nargs=2, default=releases, help="two releases of ggml, for next")
    parser.add_argument(
        "rows",
        nargs="*",
        metavar="CASE[:FILE,...]",
        help="moved[+g], next, rdc[+new+serial] or large; the files are those of ggml-cuda without .cu, by default the sample",
    )
    options = parser.parse_args()
    print(f"| Case | {' | '.join(CACHES)} | Against the better peer | Note |\n{'|---' * 6}|")
    for row in options.rows or (QUICK_ROWS if options.quick else DEFAULT_ROWS):
        case, _, chosen = row.partition(":")
        names = chosen.split(",") if chosen else SAMPLE
        with tempfile.TemporaryDirectory(prefix="moves-bench-") as work:
            bench = Bench(Path(work), options.rocwrap)
            try:
                if case.startswith("moved"):
                    moved(bench, options.ggml, names, case.endswith("+g"))
                elif case == "next":
                    next_release(bench, options.releases, names)
                elif case.startswith("rdc"):
                    rdc(bench, options.ggml, [RDC_VARIANTS[name] for name in case.split("+")[1:]])
                else:
                    large(bench)
            finally:
                bench.close()


if __name__ == "__main__":
    main()
