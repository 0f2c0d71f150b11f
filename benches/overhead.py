#!/usr/bin/env python3
"""The processor time that rocwrap and the stock hipcc add to one compiler call.

A wrapper's cost is its time less that of the command it ends up running. The stock hipcc is
measured over the real clang with -###, because it also runs `clang --version`. That clang takes
30 ms and varies by more than all of rocwrap, so rocwrap, which ends in exec and starts nothing
else, is measured over a compiler that only exits, mounted over clang in a private namespace. A
peer's COMMAND gets the same arguments and is compared with that compiler too; {compiler} in it
stands for that compiler's path.
"""

import json
import os
import resource
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from common import argument_parser

ROUNDS: int = 40

FLAGS: list[str] = (
    "-DNDEBUG -DUSE_PROF_API=1 -D__HIP_PLATFORM_AMD__=1 -DBUILD_SHARED -Iinclude -Isrc -Ibuild -isystem vendor "
    "-march=x86-64 -mtune=generic -O2 -pipe -fno-plt -fexceptions -Wp,-D_FORTIFY_SOURCE=3 -Wformat -Wall -Wextra "
    "-Werror=format-security -fstack-clash-protection -fno-omit-frame-pointer -g -std=gnu++17 -fPIC "
    "--offload-arch=gfx1030 -MD -MT k.o -MF k.d -o k.o -c k.hip"
).split()

CONFIG: str = """targets = ["gfx1030", "gfx90a:xnack-"]
exclude = ["gfx1036"]
substitute = { gfx1031 = "gfx1030" }
[flags]
device.add = ["-ffast-math"]
[profile.blas]
mode = "intersect"
"""


@dataclass
class Command:
    words: list[str]
    env: dict[str, str]
    samples: list[float] = field(default_factory=list)

    def run(self) -> None:
        quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
        pid = os.posix_spawn(self.words[0], self.words, self.env, file_actions=quiet)
        usage: resource.struct_rusage
        _, status, usage = os.wait4(pid, 0)
        if status != 0:
            raise SystemExit(f"failed: {shlex.join(self.words[:8])} ...")
        self.samples.append((usage.ru_utime + usage.ru_stime) * 1000)


@dataclass
class Pair:
    """A call through a wrapper, and the command that the wrapper ends up running."""

    wrapped: Command
    bare: Command

    def run(self, times: int) -> None:
        for _ in range(times):
            self.wrapped.run()
            self.bare.run()

    def added(self) -> float:
        """The median difference of alternating runs, in milliseconds."""
        return statistics.median(a - b for a, b in zip(self.wrapped.samples, self.bare.samples))


def plain_environment(home: Path) -> dict[str, str]:
    """With ROCWRAP_SPLIT=false a HIP compile ends in a plain exec, as every other call does."""
    return default_environment(home) | {"ROCWRAP_SPLIT": "false"}


def default_environment(home: Path) -> dict[str, str]:
    return {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": str(home)}


def explained(rocwrap: str, name: str, args: list[str], env: dict[str, str]) -> list[str]:
    output = subprocess.check_output([rocwrap, "explain", "--json", "--as", name, "--", *args], env=env)
    return json.loads(output)["command"]


@contextmanager
def made_idle(clang: Path) -> Iterator[None]:
    """Mounts a program that only exits over clang, so that discovery runs on the real install."""
    if not Path("idle").exists():
        source = b"int main(void) { return 0; }"
        subprocess.run(["cc", "-static", "-O2", "-xc", "-", "-o", "idle"], input=source, check=True)
    mount_point = clang.resolve()
    subprocess.run(["mount", "--bind", "idle", mount_point], check=True)
    yield
    subprocess.run(["umount", mount_point], check=True)


def stock_hipcc(env: dict[str, str]) -> Pair:
    hipcc = shutil.which("hipcc", path=env["PATH"]) or "hipcc"
    args = [*FLAGS, "-###"]
    shown = subprocess.run([hipcc, *args], env=env | {"HIPCC_VERBOSE": "1"}, capture_output=True, text=True).stdout
    return Pair(Command([hipcc, *args], env), Command(shlex.split(shown.partition("hipcc-cmd:")[2]), env))


def own_names(rocwrap: str, clang: Path, env: dict[str, str]) -> dict[str, Pair]:
    Path("config.toml").write_text(CONFIG)
    for name in ("rocwrap", "hipcc", "clang++"):
        Path(name).symlink_to(rocwrap)
    # A root refuses a compiler that has changed since it was generated.
    with made_idle(clang):
        generate = [rocwrap, "generate", "root", "--out", "root"]
        subprocess.run(generate, env=env | {"ROCWRAP_TARGETS": "gfx1030"}, check=True)
    with_config = env | {"ROCWRAP_CONFIG": "config.toml"}
    many = [f"-Idir{number}" for number in range(10 * len(FLAGS))] + FLAGS
    cases = [
        ("rocwrap", "./rocwrap", FLAGS, env),
        ("rocwrap, config file", "./rocwrap", FLAGS, with_config),
        ("hipcc", "./hipcc", FLAGS, env),
        ("hipcc, config file", "./hipcc", FLAGS, with_config),
        ("hipcc, HIP_CLANG_PATH set", "./hipcc", FLAGS, env | {"HIP_CLANG_PATH": str(clang.parent)}),
        ("clang++", "./clang++", FLAGS, env),
        ("clang++, C++ source", "./clang++", [*FLAGS[:-1], "k.cpp"], default_environment(Path.cwd())),
        ("hipcc in a generated root", "root/bin/hipcc", FLAGS, env),
        ("crosstool in a generated root", "root/bin/rocwrap-crosstool", ["-x", "rocm", *FLAGS], env),
        (f"hipcc, {len(many)} arguments", "./hipcc", many, env),
    ]
    return {
        label: Pair(Command([program, *args], case_env), Command([str(clang), *args], case_env))
        for label, program, args, case_env in cases
    }


def measure_response_files(clang: Path, env: dict[str, str]) -> None:
    for count in (10_000, 100_000, 1_000_000):
        Path("args").write_text("".join(f'"-DNAME{number}=a b" ' for number in range(count)))
        pair = Pair(Command(["./hipcc", "@args", *FLAGS], env), Command([str(clang)], env))
        with made_idle(clang):
            pair.run(3)
        cost = pair.added()
        print(f"{f'hipcc, response file of {count:,}':<44}{cost:8.2f} ms   {cost * 1000 / count:.2f} µs an argument")


def measure(rocwrap: str, rounds: int, peer_entries: list[str]) -> None:
    env = plain_environment(Path.cwd())
    Path("k.hip").touch()
    clang = Path(explained(rocwrap, "rocwrap", ["-v"], env)[0])
    stock, own, peers = stock_hipcc(env), own_names(rocwrap, clang, env), {}
    for label, _, line in (entry.partition("=") for entry in peer_entries):
        words = shlex.split(line.replace("{compiler}", str(clang)))
        peers[label] = Pair(Command([*words, *FLAGS], env), Command([str(clang), *FLAGS], env))
    # Every row has a part in each round, so that the machine's changing speed affects them alike.
    for _ in range(rounds):
        stock.run(1)
        with made_idle(clang):
            for pair in own.values():
                pair.run(10)
            for pair in peers.values():
                pair.run(1)
    for label, pair in ({"stock hipcc": stock} | peers).items():
        print(f"{label:<44}{pair.added():8.2f} ms")
    for label, pair in own.items():
        print(f"{label:<44}{pair.added():8.2f} ms   1/{stock.added() / pair.added():.0f} of stock")
    measure_response_files(clang, env)


def main() -> None:
    parser = argument_parser(__doc__, quick="a tenth of the runs")
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=COMMAND")
    options = parser.parse_args()
    if os.environ.get("OVERHEAD_UNSHARED") is None:
        rights = [] if os.geteuid() == 0 else ["--map-root-user"]
        command = ["unshare", *rights, "--mount", sys.executable, *sys.argv]
        os.execvpe("unshare", command, os.environ | {"OVERHEAD_UNSHARED": "1"})
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        measure(options.rocwrap, ROUNDS // 10 if options.quick else ROUNDS, options.peer)


if __name__ == "__main__":
    main()
