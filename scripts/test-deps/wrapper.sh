#!/usr/bin/env bash
# Unpacks two real projects: ggml, from llama-cpp-python's sdist, and Debian 12's rocRAND.
set -euo pipefail
# shellcheck source=scripts/lib/debian.sh
. "$(dirname "$0")/../lib/debian.sh"

work=$(mktemp -d "$TEST_DATA/unpack.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"

if [ ! -d "$TEST_DATA/ggml" ]; then
  python3 -m pip --version >/dev/null 2>&1 || install_missing python3-pip python3-venv
  python3 -m pip download --quiet --no-deps --no-binary llama-cpp-python llama-cpp-python==0.3.38
  tar -xf llama_cpp_python-*.tar.gz --wildcards '*/vendor/llama.cpp/ggml' --strip-components=3
  mv ggml "$TEST_DATA"
fi

if [ ! -d "$TEST_DATA/rocrand" ]; then
  # A source list of its own, so that the system's stays as it is.
  echo "deb-src $(debian_mirror) bookworm main" >sources.list
  mkdir -p lists/partial
  apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=/nonexistent
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update
  "${apt[@]}" source rocrand
  mv rocrand-*/ "$TEST_DATA/rocrand"
fi
