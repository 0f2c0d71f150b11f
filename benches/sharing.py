#!/usr/bin/env python3
"""Times cold builds for many targets against clang, ccache and sccache. docs/benchmarks/sharing.md has the method."""

import json
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from queue import Queue

from cache import FLAGS, HERE, SAMPLE, argument_parser, environment, server_seconds, start_sccache

RDNA2 = ["gfx1030", "gfx1031", "gfx1032", "gfx1034", "gfx1035", "gfx1036"]
RADEON = RDNA2 + [f"gfx{number}" for number in [1100, 1101, 1102, 1103, 1150, 1151, 1152, 1153, 1200, 1201]]
DISTRO = RADEON + ["gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1010", "gfx1011", "gfx1012"]
LISTS = {
    "rdna2": RDNA2,
    "radeon": RADEON,
    "distro": DISTRO,
    "one": ["gfx1030"],
    "unrelated": ["gfx906", "gfx90a", "gfx1030", "gfx1100"],
    # The caches have built the other five beforehand.
    "sixth": RDNA2,
}
TOOLS = ["clang", "ccache", "sccache", "rocwrap"]
DEFAULT_ROWS = [
    "sample:rdna2",
    "sample:radeon",
    "sample:distro",
    "host-only:distro",
    "host-only+runtime:distro",
    "hipcub:radeon",
    "sample:one",
    "cpy:unrelated",
    "sample:sixth",
]


@dataclass(frozen=True)
class Setting:
    rocwrap: Path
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
        explain = [str(self.setting.rocwrap), "explain", "--json", "--", *words]
        plain = json.loads(subprocess.check_output(explain, env=self.env, cwd=self.dirs["rocwrap"]))["command"]
        commands = {peer: [peer, *plain] for peer in TOOLS} | {"clang": plain, "rocwrap": [explain[0], *words]}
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
    times = [f"{seconds[tool]:.4g}" if tool in seconds else "" for tool in TOOLS]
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
    parser = argument_parser(__doc__)
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)), help="how many files run at once")
    parser.add_argument("--clang-only", action="store_true", help="leave out ccache and sccache, to halve the time")
    parser.add_argument(
        "rows",
        nargs="*",
        default=DEFAULT_ROWS,
        metavar="SOURCE:LIST",
        help=f"sample, hipcub, host-only[+runtime] or a file of ggml-cuda without .cu; the lists are {', '.join(LISTS)}",
    )
    options = parser.parse_args()
    tools = ["clang", "rocwrap"] if options.clang_only else TOOLS
    setting = Setting(options.rocwrap.resolve(), options.ggml, tools, Queue())
    for core in sorted(os.sched_getaffinity(0))[: options.cores]:
        setting.cores.put(core)
    print(f"| Source | Targets | {' | '.join(TOOLS)} | Against the best |\n{'|---' * 7}|")
    pool = ThreadPoolExecutor(options.cores)
    try:
        report(options.rows, setting, pool)
    finally:
        # After a failure, the files that have not begun are not waited for.
        pool.shutdown(cancel_futures=True)


if __name__ == "__main__":
    main()
