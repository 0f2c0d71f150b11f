#!/usr/bin/env python3
"""The processor time of each command and query name, on usual and on large inputs.

usage: benches/commands.py [ROCWRAP]
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from overhead import FLAGS, Command

RUNS: int = 15


def link_inputs(rocwrap: str, env: dict[str, str], count: int) -> list[str]:
    if not Path("k.o").exists():
        Path("k.hip").write_text("#include <hip/hip_runtime.h>\n__global__ void k(int *p) { *p = 1; }\n")
        subprocess.run([rocwrap, "-c", "k.hip"], env=env, check=True)
    return [str(shutil.copy("k.o", f"k{number}.o")) for number in range(count)]


def measure(rocwrap: str) -> None:
    env = {"PATH": "/usr/bin:/bin", "HOME": os.getcwd(), "ROCWRAP_TARGETS": "gfx1030 gfx900"}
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
    ]
    for label, words, case_env in cases:
        command = Command(words, case_env)
        for _ in range(RUNS):
            command.run()
        print(f"{label:<36}{statistics.median(command.samples):8.1f} ms")


def main() -> None:
    default = Path(__file__).parent.parent / "target/release/rocwrap"
    rocwrap = str(Path(sys.argv[1] if len(sys.argv) > 1 else default).resolve())
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        measure(rocwrap)


if __name__ == "__main__":
    main()
