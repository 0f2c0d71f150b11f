#!/usr/bin/env python3
"""Times rocwrap's cache against ccache and sccache. docs/benchmarks/cache.md has the method."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from common import (
    CACHES,
    FLAGS,
    HERE,
    MIDDLE_FILE,
    SAMPLE,
    SETTLE_SECONDS,
    SMALL_FILE,
    TARGETS,
    environment,
    ggml_argument_parser,
    server_seconds,
    start_sccache,
    tool_commands,
)

DEFAULT_RUNS = [
    *SAMPLE,
    "hipcub:cold,nothing,drop,add,host-edit",
    f"{MIDDLE_FILE}+g:cold,comment,host-edit",
    f"{MIDDLE_FILE}:two-cores,no-cache",
]
QUICK_RUNS = [f"{SMALL_FILE}:cold,nothing,comment"]


@dataclass(frozen=True)
class Case:
    targets: list[str]
    # What is appended to the source, and to ggml.h.
    source_edit: str = ""
    header_edit: str = ""
    runs: int = 1
    unpacks_each_run: bool = False


# Each differs from "cold" in one way, and none helps another, so they can share one cache.
CASES = {
    "cold": Case(TARGETS),
    "nothing": Case(TARGETS, runs=31),
    "unpacked": Case(TARGETS, runs=5, unpacks_each_run=True),
    "comment": Case(TARGETS, source_edit="// A note.\n"),
    "drop": Case(TARGETS[:0:-1]),
    "add": Case([*TARGETS, "gfx1101"]),
    "host-edit": Case(TARGETS, source_edit="int host_only_addition() { return 1; }\n"),
    "header-edit": Case(TARGETS, header_edit="void unused_declaration(void);\n"),
}


@dataclass(frozen=True)
class Timing:
    processor: float
    wall: float

    def __str__(self) -> str:
        return f"{self.processor:.3g} ({self.wall:.3g})"

    def gain_over(self, other: "Timing") -> str:
        return f"{other.processor / self.processor:.3g}x ({other.wall / self.wall:.3g}x)"


@dataclass(frozen=True)
class Row:
    timings: dict[str, Timing]
    # The tools whose object is not the uncached one.
    wrong: frozenset[str]

    def __add__(self, other: "Row") -> "Row":
        pairs = {tool: (self.timings[tool], other.timings[tool]) for tool in CACHES}
        sums = {tool: Timing(a.processor + b.processor, a.wall + b.wall) for tool, (a, b) in pairs.items()}
        return Row(sums, self.wrong | other.wrong)

    def __str__(self) -> str:
        *peers, own = (self.timings[tool] for tool in CACHES)
        cells = [f"{self.timings[tool]}{', wrong' * (tool in self.wrong)}" for tool in CACHES]
        best = Timing(min(peer.processor for peer in peers), min(peer.wall for peer in peers))
        return " | ".join([*cells, own.gain_over(best)])


class Bench:
    """One source with one set of flags, and an empty cache for each tool."""

    def __init__(self, work: Path, rocwrap: str, ggml: Path, name: str, flags: list[str]) -> None:
        self.work, self.rocwrap, self.ggml, self.flags = work, rocwrap, ggml, flags
        self.tree = work / "ggml"
        self.source = self.tree / ("cub.hip" if name == "hipcub" else f"src/ggml-cuda/{name}.cu")
        self.object = work / "build/out.o"
        self.object.parent.mkdir()
        self.state: tuple[str, str] | None = None
        self.env = environment(work)
        self.server = start_sccache(self.env, [])

    def close(self) -> None:
        self.server.terminate()
        self.server.wait()

    def unpack(self, case: Case) -> None:
        shutil.rmtree(self.tree, ignore_errors=True)
        for part in ["include", "src"]:
            shutil.copytree(self.ggml / part, self.tree / part, copy_function=shutil.copyfile)
        shutil.copyfile(HERE / "cache.hip", self.tree / "cub.hip")
        self.state = None
        self.edit(case)

    def edit(self, case: Case) -> None:
        wanted = (case.source_edit, case.header_edit)
        if self.state != wanted:
            files = [self.source, self.tree / "include/ggml.h"]
            for file, old, new in zip(files, self.state or ("", ""), wanted):
                if old != new:
                    file.write_text(file.read_text().removesuffix(old) + new)
            self.state = wanted
            time.sleep(SETTLE_SECONDS)

    def output(self, words: list[str]) -> str:
        return subprocess.check_output(words, env=self.env, cwd=self.object.parent, text=True)

    def commands(self, case: Case) -> dict[str, list[str]]:
        words = [f"--offload-arch={target}" for target in case.targets] + self.flags
        words += [f"-I{self.tree}/include", f"-I{self.tree}/src", "-x", "hip", "-c", str(self.source)]
        words += ["-o", str(self.object)]
        return tool_commands(self.rocwrap, words, self.env, self.object.parent)

    def time(self, words: list[str], extra_env: dict[str, str] | None = None) -> tuple[Timing, bytes]:
        for output in self.object.parent.iterdir():
            output.unlink()
        server, start = server_seconds(self.server.pid), time.perf_counter()
        with (self.work / "stderr").open("w") as stderr:
            child = subprocess.Popen(words, env=self.env | (extra_env or {}), cwd=self.object.parent, stderr=stderr)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = status
        if status:
            raise SystemExit(f"failed: {words}\n{(self.work / 'stderr').read_text()}")
        served = server_seconds(self.server.pid) - server if words[0] == "sccache" else 0
        return Timing(usage.ru_utime + usage.ru_stime + served, wall), self.object.read_bytes()

    def ccache_misses(self) -> int:
        counts = dict(line.split("\t") for line in self.output(["ccache", "--print-stats"]).splitlines())
        return int(counts["cache_miss"])

    def warm_up(self) -> None:
        """Lets each tool identify the compiler, which it does once for a whole build."""
        self.unpack(CASES["cold"])
        source, self.source = self.source, self.work / "empty.hip"
        self.source.touch()
        commands = self.commands(Case(TARGETS[:1]))
        for tool in CACHES:
            self.time([*commands[tool], "-nogpuinc"])
        self.source = source

    def run(self, name: str, references: dict[str, bytes]) -> Row:
        case = CASES[name]
        self.edit(case)
        commands = self.commands(case)
        misses = self.ccache_misses()
        timings: dict[str, list[Timing]] = {tool: [] for tool in CACHES}
        objects: dict[str, set[bytes]] = {tool: set() for tool in CACHES}
        for _ in range(case.runs):
            if case.unpacks_each_run:
                self.unpack(case)
            for tool in CACHES:
                timing, made = self.time(commands[tool])
                timings[tool].append(timing)
                objects[tool].add(made)
        state = repr((case.targets, self.state))
        if state not in references:
            # On a miss ccache has just run the plain command, so that need not be paid for twice.
            is_plain = self.ccache_misses() > misses
            references[state] = next(iter(objects["ccache"])) if is_plain else self.time(commands["clang"])[1]
        if objects["rocwrap"] != {references[state]}:
            raise SystemExit("rocwrap's object differs from the uncached one")
        medians = {
            tool: Timing(statistics.median(run.processor for run in runs), statistics.median(run.wall for run in runs))
            for tool, runs in timings.items()
        }
        return Row(medians, frozenset(tool for tool in CACHES if objects[tool] != {references[state]}))

    def two_cores(self) -> str:
        """One cold file with a core to spare."""
        commands = self.commands(CASES["cold"])
        plain, expected = self.time(commands["clang"])
        parallel, made = self.time(commands["rocwrap"], {"ROCWRAP_CACHE_JOBS": "2"})
        if made != expected:
            raise SystemExit("rocwrap's object differs from the uncached one")
        return f"clang alone: {plain} | | {parallel} | {parallel.gain_over(plain)}"

    def no_cache(self) -> str:
        """Both run at the same time on one core, so that the machine's changing speed affects them alike."""
        commands = self.commands(CASES["cold"])
        pinned = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
        env = self.env | {"ROCWRAP_CACHE_DIR": ""}
        children = [
            subprocess.Popen([*pinned, *commands[tool]], env=env, cwd=self.object.parent, stderr=subprocess.DEVNULL)
            for tool in ["clang", "rocwrap"]
        ]
        seconds = []
        for child in children:
            _, child.returncode, usage = os.wait4(child.pid, 0)
            if child.returncode:
                raise SystemExit(f"failed: {child.args}")
            seconds.append(usage.ru_utime + usage.ru_stime)
        return f"clang alone: {seconds[0]:.3g} | | {seconds[1]:.3g} | {seconds[0] / seconds[1]:.3g}x"


def main() -> None:
    parser = ggml_argument_parser(__doc__, quick="one small file: cold, unchanged and with a new comment")
    parser.add_argument(
        "runs",
        nargs="*",
        metavar="SOURCE[+g][:CASE,...]",
        help=f"a file of ggml-cuda without .cu, or hipcub; +g adds -g; the cases are {', '.join(CASES)}, two-cores or no-cache",
    )
    options = parser.parse_args()
    print("Processor seconds, with wall seconds in brackets.\n")
    print("| Source | Case | ccache | sccache | rocwrap | Against the better peer |\n|---|---|---|---|---|---|")
    sample: dict[str, list[Row]] = {case: [] for case in CASES}
    for run in options.runs or (QUICK_RUNS if options.quick else DEFAULT_RUNS):
        label, _, chosen = run.partition(":")
        name = label.removesuffix("+g")
        with tempfile.TemporaryDirectory(prefix="cache-bench-") as work:
            bench = Bench(Path(work), options.rocwrap, options.ggml, name, FLAGS + ["-g"] * (name != label))
            try:
                bench.warm_up()
                references: dict[str, bytes] = {}
                for case in chosen.split(",") if chosen else CASES:
                    alone = {"two-cores": bench.two_cores, "no-cache": bench.no_cache}
                    row = alone[case]() if case in alone else bench.run(case, references)
                    print(f"| {Path(label).name} | {case} | {row} |", flush=True)
                    if isinstance(row, Row) and label in SAMPLE:
                        sample[case].append(row)
            finally:
                bench.close()
    for case, rows in sample.items():
        if len(rows) == len(SAMPLE):
            print(f"| ggml sample | {case} | {sum(rows[1:], rows[0])} |")
    print(f"\nLoad average at the end: {os.getloadavg()[1]:.1f}")


if __name__ == "__main__":
    main()
