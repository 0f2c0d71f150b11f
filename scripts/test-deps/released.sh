#!/usr/bin/env bash
# Builds release 0.1.0 from this repository's history, for the tests of what it has stored.
set -euo pipefail
# shellcheck source=scripts/lib/debian.sh
. "$(dirname "$0")/../lib/debian.sh"

commit=04af7c2
program=$TEST_DATA/rocwrap-0.1.0/rocwrap
[ ! -x "$program" ] || exit 0

work=$(mktemp -d "$TEST_DATA/build.XXXXXX")
trap 'rm -rf "$work"' EXIT
[ "$(git rev-parse --is-shallow-repository)" = false ] || git fetch --quiet --unshallow
git archive "$commit" | tar -x -C "$work"
cargo build --locked --quiet --manifest-path "$work/Cargo.toml" --target-dir "$work/target"
install -D "$work/target/debug/rocwrap" "$program"
