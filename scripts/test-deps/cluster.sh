#!/usr/bin/env bash
# Makes the tree of a worker: Debian 12's shell and C library and no compiler, with sid's BuildBox set apart in /opt.
set -euo pipefail
# shellcheck source=scripts/lib/debian.sh
. "$(dirname "$0")/../lib/debian.sh"

tree=$TEST_DATA/worker
rm -rf --one-file-system "$tree"
mkdir -p "$tree"/{dev,opt/lib,proc,tmp}
libraries() { grep -o '/[^ :]*\.so[^ ]*' | sort -u; }

ldd /bin/sh | libraries | xargs cp --parents -Lt "$tree" /bin/sh
programs=(/usr/bin/buildbox-casd /usr/bin/buildbox-run-hosttools)
scripts/in-sid ldd "${programs[@]}" | libraries | xargs scripts/in-sid cp -nLt "$tree/opt/lib" "${programs[@]}"
loader=$(cd "$tree/opt/lib" && echo ld-*)
for name in "${programs[@]##*/}"; do
  printf '#!/bin/sh\nexec /opt/lib/%s --library-path /opt/lib /opt/lib/%s "$@"\n' "$loader" "$name" |
    install /dev/stdin "$tree/opt/$name"
done
