#!/usr/bin/env python3
"""Times cold builds for many targets against plain clang. docs/benchmarks/sharing.md has the method."""

import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from queue import Queue

from common import (
    CACHES,
    DISTRO,
    FLAGS,
    HERE,
    MIDDLE_FILE,
    RADEON,
    RDNA2,
    SAMPLE,
    SMALL_FILE,
    TARGETS,
    environment,
    ggml_argument_parser,
    server_seconds,
    start_sccache,
    tool_commands,
)

LISTS = {
    "rdna2": RDNA2,
    "radeon": RADEON,
    "distro": DISTRO,
    "one": ["gfx1030"],
    "unrelated": TARGETS,
    # The caches have built the other five beforehand.
    "sixth": RDNA2,
}
TOOLS = ["clang", *CACHES]
DEFAULT_ROWS = [
    "sample:rdna2",
    "sample:radeon",
    *(f"{MIDDLE_FILE}:{targets}" for targets in ["distro", "one", "unrelated", "sixth"]),
    "hipcub:radeon",
    "host-only:distro",
    "host-only+runtime:distro",
]
QUICK_ROWS = [f"{SMALL_FILE}:rdna2"]


@dataclass(frozen=True)
class Setting:
    rocwrap: str
    ggml: Path
    # Plain clang first and rocwrap last.
    tools: list[str]
    # The cores that no compile is using.
    cores: "Queue[int]"


class Cell:
    """One source for one list of targets, with an empty cache for each tool, all on one core."""

    def __init__(self, work: Path, setting: Setting, core: int) -> None:
        self.work, self.setting = work, setting
        self.pinned = ["taskset", "--cpu-list", str(core)]
        self.env = environment(work)
        self.dirs = {tool: work / f"build-{tool}" for tool in TOOLS}
        for directory in self.dirs.values():
            directory.mkdir()
        self.server = start_sccache(self.env, self.pinned)

    def close(self) -> None:
        self.server.terminate()
        self.server.wait()

    def source_words(self, name: str) -> list[str]:
        ggml = self.setting.ggml
        own = {
            "empty": ["-nogpuinc", str(self.work / "empty.hip")],
            "hipcub": [f"-I{ggml}/include", str(HERE / "cache.hip")],
            "host-only": [str(HERE / "host_only.cpp")],
            "host-only+runtime": ["-DWITH_RUNTIME", str(HERE / "host_only.cpp")],
        }
        return own.get(name, [f"-I{ggml}/include", f"-I{ggml}/src", f"{ggml}/src/ggml-cuda/{name}.cu"])

    def build(self, name: str, targets: list[str], tools: list[str]) -> dict[str, float]:
        """The tools run at the same time, so that the machine's changing speed affects them alike."""
        words = [f"--offload-arch={target}" for target in targets] + FLAGS
        words += ["-x", "hip", "-c", *self.source_words(name), "-o", "out.o"]
        commands = tool_commands(self.setting.rocwrap, words, self.env, self.dirs["rocwrap"])
        served = server_seconds(self.server.pid)
        children = {
            tool: subprocess.Popen(
                [*self.pinned, *commands[tool]], env=self.env, cwd=self.dirs[tool], stderr=subprocess.DEVNULL
            )
            for tool in tools
        }
        seconds = {}
        for tool, child in children.items():
            _, child.returncode, usage = os.wait4(child.pid, 0)
            if child.returncode:
                raise SystemExit(f"failed: {child.args}")
            seconds[tool] = usage.ru_utime + usage.ru_stime
        if "sccache" in tools:
            seconds["sccache"] += server_seconds(self.server.pid) - served
        if len({(self.dirs[tool] / "out.o").read_bytes() for tool in tools}) > 1:
            raise SystemExit(f"the objects differ for {name} and {targets}")
        return seconds


def measure(setting: Setting, name: str, targets: str) -> dict[str, float]:
    core = setting.cores.get()
    with tempfile.TemporaryDirectory(prefix="sharing-bench-") as work:
        cell = Cell(Path(work), setting, core)
        try:
            # Each cache identifies the compiler once for a whole build.
            Path(work, "empty.hip").touch()
            cell.build("empty", RDNA2[:1], setting.tools[1:])
            if targets == "sixth":
                cell.build(name, RDNA2[:-1], setting.tools[1:])
            return cell.build(name, LISTS[targets], setting.tools)
        finally:
            cell.close()
            setting.cores.put(core)


def line(source: str, targets: str, seconds: dict[str, float]) -> str:
    gain = min(seconds[tool] for tool in seconds if tool != "rocwrap") / seconds["rocwrap"]
    times = [f"{time:.4g}" for time in seconds.values()]
    return "| " + " | ".join([source, targets, *times, f"{gain:.3g}x"]) + " |"


def report(wanted: list[str], setting: Setting, pool: ThreadPoolExecutor) -> None:
    rows = []
    for source, _, targets in (row.partition(":") for row in wanted):
        names = SAMPLE if source == "sample" else [source]
        rows.append((source, targets, {name: pool.submit(measure, setting, name, targets) for name in names}))
    for source, targets, cells in rows:
        for name, cell in cells.items():
            print(line(Path(name).name, targets, cell.result()), flush=True)
        if len(cells) > 1:
            sums = {tool: sum(cell.result()[tool] for cell in cells.values()) for tool in setting.tools}
            print(line(f"**{source}**", targets, sums), flush=True)


def main() -> None:
    parser = ggml_argument_parser(__doc__, quick="one small file for RDNA2")
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)), help="how many files run at once")
    parser.add_argument("--caches", action="store_true", help="run ccache and sccache too, which doubles the time")
    parser.add_argument(
        "rows",
        nargs="*",
        metavar="SOURCE:LIST",
        help=f"sample, hipcub, host-only[+runtime] or a file of ggml-cuda without .cu; the lists are {', '.join(LISTS)}",
    )
    options = parser.parse_args()
    tools = TOOLS if options.caches else ["clang", "rocwrap"]
    setting = Setting(options.rocwrap, options.ggml, tools, Queue())
    for core in sorted(os.sched_getaffinity(0))[: options.cores]:
        setting.cores.put(core)
    print(f"| Source | Targets | {' | '.join(tools)} | Against the best |\n{'|---' * (len(tools) + 3)}|")
    pool = ThreadPoolExecutor(options.cores)
    try:
        report(options.rows or (QUICK_ROWS if options.quick else DEFAULT_ROWS), setting, pool)
    finally:
        # After a failure, the files that have not begun are not waited for.
        pool.shutdown(cancel_futures=True)


if __name__ == "__main__":
    main()
