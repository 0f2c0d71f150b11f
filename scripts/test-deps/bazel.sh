#!/bin/bash
# Installs Bazel 6.5, the last version to which --crosstool_top is the default way, from conda-forge.
set -euo pipefail

prefix="${TEST_DATA:-/var/tmp/rocwrap-test-data}/conda-bazel-6.5.0"
[[ -x $prefix/bin/bazel-real ]] || micromamba create -y -q -p "$prefix" -c conda-forge bazel=6.5.0
# Bazel takes an unpacked installation as corrupt unless its files are dated some nine years ahead.
find "$prefix/share/bazel/install" -type f -exec touch -d '+10 years' {} +
