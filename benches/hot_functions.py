#!/usr/bin/env python3
"""Writes src/hot_functions.txt, the list of the functions that a cache hit runs, or a call before its exec.

usage: benches/hot_functions.py [ROCWRAP]

build.rs has the linker put these functions side by side. ROCWRAP is a release build with its
symbols. The script needs valgrind, c++filt and a ROCm. Run it again when benches/overhead.py shows
a loss; a stale list costs only time.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from overhead import CONFIG, FLAGS, default_environment, plain_environment

CHECKOUT = Path(__file__).resolve().parent.parent
HEADER = "# benches/hot_functions.py writes this file, and build.rs reads it. Each line is a pattern of symbols.\n"


def run_functions(command: list[str], env: dict[str, str], work: Path) -> set[str]:
    """The symbols of the functions that the command runs before it ends or calls exec."""
    options = ["--tool=callgrind", "--demangle=no", "--compress-strings=no", "--dump-before=execvp"]
    profile = work / "profile"
    valgrind = shutil.which("valgrind") or sys.exit("valgrind is missing")
    line = [valgrind, *options, f"--callgrind-out-file={profile}", *command]
    before_exec = profile.with_suffix(".1")
    before_exec.unlink(missing_ok=True)
    subprocess.run(line, env=env, cwd=work, capture_output=True, check=True)
    return set(re.findall(r"^fn=([^'\n]+)", (before_exec if before_exec.exists() else profile).read_text(), re.MULTILINE))


def without_generics(name: str) -> str:
    while (shorter := re.sub(r"<[^<>]*>", "", name)) != name:
        name = shorter
    return name


def pattern(name: str) -> str:
    """A pattern for a demangled name. It has no hash, and matches both of rustc's mangling schemes."""
    name = re.sub(r"\[[0-9a-f]+\]|::h[0-9a-f]{16}.*|::\{+[^}]*\}+|->", "", name)
    if "::" not in name:
        return name.partition(".")[0] + "*"
    if dropped := re.match(r"core::ptr::drop_in_place(?:::)?<(.*)>", name):
        return "*".join(["", "drop_in_place", *dict.fromkeys(re.findall(r"::([A-Z]\w+)", dropped[1])), ""])
    *owner, function = re.findall(r"\w+", without_generics(name))
    if self_type := re.match(r"<[&*\[( ]*(?:mut |dyn )?(\w+(?:::\w+)+)", name):
        owner = self_type[1].split("::")
    elif name.startswith("<"):
        owner = re.findall(r" as [\w:]*::(\w+)", name)[-1:]
    # The v0 scheme puts one more underscore before a name that starts with one.
    gap = "*" if function.startswith("_") else ""
    return "*".join(["", *owner, f"{len(function)}{gap}{function}", ""])


def main() -> None:
    rocwrap = Path(sys.argv[1] if len(sys.argv) > 1 else CHECKOUT / "target/release/rocwrap").resolve()
    with tempfile.TemporaryDirectory() as directory:
        work = Path(directory)
        env = plain_environment(work)
        for name in ("k.hip", "k.cpp", "k.o"):
            (work / name).touch()
        (work / "config.toml").write_text(CONFIG)
        for name in ("hipcc", "clang++"):
            (work / name).symlink_to(rocwrap)
        with_targets = env | {"ROCWRAP_TARGETS": "gfx1030"}
        subprocess.run([rocwrap, "generate", "root", "--out", work / "root"], env=with_targets, check=True)
        # Under valgrind rocwrap may not see the real path of its executable, so it is called from beside its pin.
        (work / "root/libexec/hipcc").symlink_to("rocwrap")
        default = default_environment(work) | {"ROCWRAP_TARGETS": "gfx1030"}
        cached = default | {"ROCWRAP_CACHE_DIR": str(work / "cache")}
        calls = [
            (["./hipcc", *FLAGS, "-###"], env),
            (["./hipcc", *FLAGS, "-###"], env | {"ROCWRAP_CONFIG": "config.toml"}),
            (["./clang++", *FLAGS[:-1], "k.cpp", "-###"], default),
            (["root/libexec/hipcc", *FLAGS, "-###"], env),
            (["./hipcc", "k.o", "-lm", "-o", "k", "-###"], default),
            (["./hipcc", *FLAGS], cached),
        ]
        listing = subprocess.check_output(["nm", "--defined-only", "--format=just-symbols", rocwrap], text=True)
        # The patterns of one call stay together, so that it touches few pages of the others.
        patterns: dict[str, None] = {}
        for command, call_env in calls:
            # The cache's key covers variables that valgrind sets, so the run that fills the cache is one under it too.
            if call_env is cached:
                run_functions(command, call_env, work)
            symbols = run_functions(command, call_env, work) & set(listing.split())
            names = subprocess.check_output(["c++filt"], input="\n".join(symbols), text=True).splitlines()
            patterns |= dict.fromkeys(sorted(map(pattern, names)))
    (CHECKOUT / "src/hot_functions.txt").write_text(HEADER + "".join(f"{line}\n" for line in patterns))


if __name__ == "__main__":
    main()
