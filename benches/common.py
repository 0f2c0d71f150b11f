"""What the benchmarks share: their options, the sample of ggml, and the peers' set-up."""

import argparse
import json
import os
import subprocess
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
DATA = Path(os.environ.get("TEST_DATA", "/var/tmp/rocwrap-test-data"))
TARGETS = ["gfx906", "gfx90a", "gfx1030", "gfx1100"]
RDNA2 = ["gfx1030", "gfx1031", "gfx1032", "gfx1034", "gfx1035", "gfx1036"]
RADEON = RDNA2 + [f"gfx{number}" for number in [1100, 1101, 1102, 1103, 1150, 1151, 1152, 1153, 1200, 1201]]
DISTRO = RADEON + ["gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1010", "gfx1011", "gfx1012"]
FLAGS = ["-O3", "-std=gnu++17", "-fPIC", "-DNDEBUG", "-DGGML_USE_HIP", "-D__HIP_PLATFORM_AMD__", "-MD"]
CACHES = ["ccache", "sccache", "rocwrap"]
# ggml's HIP files were ordered by compile time and cut into thirds. Each of these takes about the mean of its third.
SAMPLE = ["upscale", "rope", "template-instances/mmq-instance-q4_0"]
SMALL_FILE, MIDDLE_FILE = SAMPLE[:2]
# The peers do not trust a file that is newer than this.
SETTLE_SECONDS = 2.1


def argument_parser(description: str | None, quick: str) -> argparse.ArgumentParser:
    """`quick` says what the benchmark's quick form runs."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rocwrap", type=os.path.realpath, default=str(HERE.parent / "target/release/rocwrap"))
    parser.add_argument("--quick", action="store_true", help=quick)
    return parser


def ggml_argument_parser(description: str | None, quick: str) -> argparse.ArgumentParser:
    parser = argument_parser(description, quick)
    parser.add_argument("--ggml", type=Path, default=DATA / "ggml", help="a directory with ggml's include and src")
    return parser


def compile_words(tree: Path, name: str, flags: list[str], targets: list[str] = TARGETS) -> list[str]:
    """The arguments that compile one file of the ggml in `tree`."""
    words = [f"--offload-arch={target}" for target in targets] + FLAGS + flags + [f"-I{tree}/include", f"-I{tree}/src"]
    return [*words, "-x", "hip", "-c", f"{tree}/src/ggml-cuda/{name}.cu", "-o", f"{Path(name).name}.o"]


def tool_commands(rocwrap: str, words: list[str], env: dict[str, str], cwd: Path) -> dict[str, list[str]]:
    """The command for each tool. The peers and plain clang get the very command that rocwrap runs."""
    explain = [rocwrap, "explain", "--json", "--", *words]
    plain = json.loads(subprocess.check_output(explain, env=env, cwd=cwd))["command"]
    return {"clang": plain, "ccache": ["ccache", *plain], "sccache": ["sccache", *plain], "rocwrap": [rocwrap, *words]}


def environment(work: Path) -> dict[str, str]:
    """Gives each tool a cache of its own in `work`."""
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(work),
        "CCACHE_DIR": str(work / "ccache"),
        "SCCACHE_DIR": str(work / "sccache"),
        "SCCACHE_SERVER_UDS": str(work / "sccache.socket"),
        "SCCACHE_IDLE_TIMEOUT": "0",
        "ROCWRAP_CACHE_DIR": str(work / "rocwrap"),
    }


def start_sccache(env: dict[str, str], launcher: list[str]) -> "subprocess.Popen[bytes]":
    server = subprocess.Popen([*launcher, "sccache"], env=env | {"SCCACHE_START_SERVER": "1", "SCCACHE_NO_DAEMON": "1"})
    while not Path(env["SCCACHE_SERVER_UDS"]).exists() and server.poll() is None:
        time.sleep(0.01)
    return server


def server_seconds(pid: int) -> float:
    """sccache works in its server. The clock is finer than the ticks that count its children."""
    fields = Path(f"/proc/{pid}/stat").read_text().split()
    children = (int(fields[15]) + int(fields[16])) / os.sysconf("SC_CLK_TCK")
    return time.clock_gettime((~pid << 3) | 2) + children
