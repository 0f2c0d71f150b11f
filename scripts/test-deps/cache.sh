#!/bin/bash
# Installs SeaweedFS, which serves S3, from conda-forge.
set -euo pipefail

prefix="${TEST_DATA:-/var/tmp/rocwrap-test-data}/conda-seaweedfs"
[[ -x $prefix/bin/weed ]] || micromamba create -y -q -p "$prefix" -c conda-forge seaweedfs
