"""Reads the variables that Triton's setup.py reads, builds the library and loads it."""

import ctypes
import os
import shlex
import subprocess
import sys
from pathlib import Path

if os.getenv("TRITON_OFFLINE_BUILD") != "1" or os.getenv("TRITON_BUILD_PROTON") != "OFF":
    sys.exit("this is where Triton downloads")

source: Path = Path(__file__).resolve().parent.parent
build: Path = source / "build"
settings: list[str] = [
    f"-DLLVM_LIBRARY_DIR={os.environ['LLVM_SYSPATH']}/lib",
    "-DTRITON_CODEGEN_BACKENDS=nvidia;amd",
    *shlex.split(os.getenv("TRITON_APPEND_CMAKE_ARGS", "")),
]
subprocess.run(["cmake", "-G", "Ninja", "-S", source, "-B", build, *settings], check=True)
subprocess.run(["cmake", "--build", build], check=True)
print("has an nvidia module:", bool(ctypes.CDLL(str(build / "libtriton.so")).start()))
