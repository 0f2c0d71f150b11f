#!/bin/bash
# Times `rocwrap inspect` beside a string search and every listing tool on PATH.
# usage: benches/inspect.sh [--quick | LIBRARY...]
# By default it takes the installed rocBLAS, rocRAND and rocSPARSE, and with --quick only rocRAND.
# ROCWRAP names the program to time. Needs jq and GNU time.
set -euo pipefail
shopt -s nullglob

if [[ -z ${ROCWRAP:-} ]]; then
  project=$(realpath "$(dirname "$0")/..")
  cargo build --quiet --release --manifest-path "$project/Cargo.toml"
  ROCWRAP=$project/target/release/rocwrap
fi
case ${1-} in
  '') set -- /{usr/lib/*-linux-gnu,usr/lib64,opt/rocm/lib}/libroc{blas,rand,sparse}.so.? ;;
  --quick) set -- /{usr/lib/*-linux-gnu,usr/lib64,opt/rocm/lib}/librocrand.so.? ;;
esac

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

on_path() { compgen -c "$1" | grep -Ex "$1(-[0-9]+)?" | sort -u || true; }

search='strings -a lib.so | grep -o "amdgcn-amd-amdhsa--gfx[0-9a-z:+-]*"'
commands=("sh -c '$search'")
for tool in $(on_path roc-obj-ls); do commands+=("$tool lib.so"); done
for tool in $(on_path llvm-readobj) $(on_path llvm-objdump); do commands+=("$tool --offloading lib.so"); done
for tool in $(on_path clang-offload-bundler); do commands+=("$tool --list --type=o --input=lib.so"); done

# Each target with the number of bundles that a listing shows it in.
tally() { grep -oP '^.*?amdhsa--\Kgfx[0-9a-z:+-]*' | sort | uniq -c | awk '{print $2, $1}' || true; }

# Prints the median wall time and processor time in ms, and the peak memory in MiB, of $2 runs.
measure() {
  local TIMEFORMAT='%3R %3U %3S' count
  eval "env time --format=%M --output=memory $1" >/dev/null
  for ((count = 0; count < $2; count++)); do
    { time eval "$1" >listing 2>/dev/null; } 2>&1
  done >seconds
  echo "$(median 1 1) $(median 2 3) $(($(<memory) / 1024))"
}

# The median, in ms, of the sum of the columns from $1 to $2.
median() {
  jq --raw-input --slurp "[splits(\"\n\") | select(. != \"\") | split(\" \")[$1 - 1:$2] | map(tonumber) | add]
    | sort | .[length / 2 | floor] * 1000 | round" seconds
}

row() { printf '  %-44s %10d %10d %8d %9.1fx\n' "$@"; }

for library in "$@"; do
  library=$(realpath "$library")
  # llvm-objdump writes every code object beside its input.
  run=$(mktemp -d -p "$work")
  ln -s "$library" "$run/lib.so"
  (
    cd "$run"
    "$ROCWRAP" inspect --json lib.so | jq -r '.files[0].totals | to_entries[] | "\(.key) \(.value.bundles)"' |
      sort >truth
    echo "$(basename "$library"): $(($(stat -c %s "$library") >> 20)) MiB, $(wc -l <truth) targets"
    printf '  %-44s %10s %10s %8s %10s\n' command 'wall ms' 'cpu ms' MiB slower
    read -r own cpu memory < <(measure "${ROCWRAP@Q} inspect lib.so" 21)
    row 'rocwrap inspect' "$own" "$cpu" "$memory" 1

    for command in "${commands[@]}"; do
      name=${command% *lib.so*} runs=5
      if [[ $command == *"$search"* ]]; then
        name='strings -a | grep' runs=1
      elif ! eval "$command" 2>/dev/null | tally | sort | cmp -s - truth; then
        printf '  %-44s wrong or no answer\n' "$name"
        continue
      fi
      read -r wall cpu memory < <(measure "$command" "$runs")
      row "$name" "$wall" "$cpu" "$memory" "$(jq -n "$wall / $own")"
    done
  )
  rm -rf "$run"
done
