#!/usr/bin/env python3
"""The processor time of each command and query name, on usual and on large inputs."""

import os
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from common import argument_parser
from overhead import FLAGS, Command

RUNS: int = 15


def link_inputs(rocwrap: str, env: dict[str, str], count: int) -> list[str]:
    if not Path("k.o").exists():
        subprocess.run([rocwrap, "-c", "k.hip"], env=env, check=True)
    return [str(shutil.copy("k.o", f"k{number}.o")) for number in range(count)]


def report(label: str, command: Command, runs: int = RUNS, prepare: Callable[[], None] = lambda: None) -> None:
    for _ in range(runs):
        prepare()
        command.run()
    print(f"{label:<44}{statistics.median(command.samples):8.1f} ms", flush=True)


def fill_cache(entries: int) -> None:
    """Files with the names and a usual size of entries. The commands here do not read them."""
    for number in range(entries):
        entry = Path(f"cache/entries/{number % 256:02x}/{number:062x}")
        entry.parent.mkdir(parents=True, exist_ok=True)
        entry.write_bytes(bytes(4096))


def measure_cache(rocwrap: str, env: dict[str, str]) -> None:
    env = env | {"ROCWRAP_CACHE_DIR": os.path.abspath("cache")}
    compile_words = [rocwrap, "-O2", "-MD", "-c", "k.hip"]
    many_targets = env | {"ROCWRAP_TARGETS": "gcn5 cdna1 cdna2 rdna1 rdna2"}
    many_arguments = [*compile_words, *(f"-DOPTION_{number}" for number in range(350))]
    for entries in (5_000, 50_000):
        for action in (["stats"], ["trim", "--to", f"{entries * 2}KiB"], ["clear"]):
            command = Command([rocwrap, "cache", *action], env)
            report(f"cache {action[0]}, {entries:,} entries", command, 3, partial(fill_cache, entries))
    for label, command in [
        ("a cache hit", Command(compile_words, env)),
        ("a cache hit, 19 targets", Command(compile_words, many_targets)),
        ("a cache hit, 355 arguments", Command(many_arguments, env)),
    ]:
        # The first run compiles, which the median leaves out.
        report(label, command)


def measure(rocwrap: str, env: dict[str, str]) -> None:
    many_targets = env | {"ROCWRAP_TARGETS": "gcn3 gcn5 cdna1 cdna2 rdna1 rdna2 " * 10}
    Path("large.toml").write_text("".join(f'[profile.p{n}]\ntargets = "rdna2"\nmode = "fill"\n' for n in range(500)))
    for name in ("hipconfig", "rocm_agent_enumerator", "amdgpu-arch"):
        Path(name).symlink_to(rocwrap)
    explain = [rocwrap, "explain", "--as", "hipcc", "--"]
    cases: list[tuple[str, list[str], dict[str, str]]] = [
        ("hipconfig --version", ["./hipconfig", "--version"], env),
        ("rocm_agent_enumerator", ["./rocm_agent_enumerator"], env),
        ("amdgpu-arch", ["./amdgpu-arch"], env),
        ("config", [rocwrap, "config"], env),
        ("config, 500 profiles", [rocwrap, "config"], env | {"ROCWRAP_CONFIG": "large.toml"}),
        ("init", [rocwrap, "init", "--force"], env | {"XDG_CONFIG_HOME": os.path.abspath("init")}),
        ("explain a compile", [*explain, *FLAGS], env),
        ("explain a compile, 240 targets", [*explain, *FLAGS], many_targets),
        ("explain a link of 30 objects", [*explain, *link_inputs(rocwrap, env, 30)], env),
        ("explain a link of 3,000 objects", [*explain, *link_inputs(rocwrap, env, 3000)], env),
        ("doctor --no-build", [rocwrap, "doctor", "--no-build"], env),
        ("generate root, unchanged", [rocwrap, "generate", "root", "--out", "root"], env),
        ("generate cmake, unchanged", [rocwrap, "generate", "cmake", "--out", "cmake"], env),
        ("generate bazel, unchanged", [rocwrap, "generate", "bazel", "--bazel-version", "7", "--out", "bazel"], env),
        ("env", [rocwrap, "env"], env),
        ("run -- true", [rocwrap, "run", "--", "true"], env),
        ("unroot --check, the system's headers", [rocwrap, "unroot", "--check", "/usr/include"], env),
    ]
    for label, words, case_env in cases:
        report(label, Command(words, case_env))


def main() -> None:
    options = argument_parser(__doc__, quick="all but the cache's commands").parse_args()
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        Path("k.hip").write_text("#include <hip/hip_runtime.h>\n__global__ void k(int *p) { *p = 1; }\n")
        env = {"PATH": "/usr/bin:/bin", "HOME": directory, "ROCWRAP_TARGETS": "gfx1030 gfx900"}
        measure(options.rocwrap, env)
        if not options.quick:
            measure_cache(options.rocwrap, env)


if __name__ == "__main__":
    main()
