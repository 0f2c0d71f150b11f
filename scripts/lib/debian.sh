# shellcheck shell=bash
# Installs Debian packages, on this system and in the two trees: Debian sid, and sid with experimental's ROCm 7.

export TEST_DATA=${TEST_DATA:-/var/tmp/rocwrap-test-data}
export SID_TREE=${SID_TREE:-/var/tmp/rocwrap-sid}
export ROCM7_TREE=${ROCM7_TREE:-/var/tmp/rocwrap-rocm7}
export DEBIAN_FRONTEND=noninteractive

# The ROCm compiler and runtime, under the names that Debian 12 and sid share.
# shellcheck disable=SC2034
rocm_packages=(hipcc libamdhip64-dev g++ cmake make)

apt_install=(apt-get -qq install -y --no-install-recommends -o Dpkg::Options::=--force-unsafe-io)

# Runs its arguments; set it to scripts/in-sid to install there.
within=(env)

# Installs those of the named packages that are absent.
install_missing() {
  local present package missing=()
  # shellcheck disable=SC2016
  present=$("${within[@]}" dpkg-query -W -f '${db:Status-Abbrev}${Package}\n')
  for package in "$@"; do
    grep -qxF "ii $package" <<<"$present" || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing with apt: ${missing[*]}" >&2
  # Third-party sources may be out of reach; the install fails if Debian's own are.
  "${within[@]}" apt-get -qq update || true
  "${within[@]}" "${apt_install[@]}" "${missing[@]}" >/dev/null
}

# The mirror that this system's apt uses.
debian_mirror() {
  local mirror
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' | awk '$2 == "bookworm" || $2 == "stable" { print $1; exit }')
  echo "${mirror:?found no Debian 12 mirror in the apt sources}"
}

make_sid_tree() {
  [ ! -e "$SID_TREE/.complete" ] || return 0
  install_missing debootstrap
  echo "Making a Debian sid tree in $SID_TREE" >&2
  debootstrap --variant=minbase sid "$SID_TREE" "$(debian_mirror)" >/dev/null
  apt-config dump Acquire::Check-Valid-Until Acquire::Check-Date Acquire::http Acquire::https >"$SID_TREE/etc/apt/apt.conf.d/90host"
  cp /etc/hosts "$SID_TREE/etc/hosts"
  # Packages must not start their servers.
  printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$SID_TREE/usr/sbin/policy-rc.d"
  touch "$SID_TREE/.complete"
}

# Copies the sid tree, with what is installed there, and adds experimental's versions of the named packages.
make_rocm7_tree() {
  local recipe
  recipe=$(cksum <"$SID_TREE/var/lib/dpkg/status" && echo "$@")
  [ "$(cat "$ROCM7_TREE/.recipe" 2>/dev/null)" != "$recipe" ] || return 0
  echo "Making a tree with ROCm 7 in $ROCM7_TREE" >&2
  # Only a copy of the sid tree is removed, whatever ROCM7_TREE names.
  [ ! -e "$ROCM7_TREE/.recipe" ] || rm -rf --one-file-system "$ROCM7_TREE"
  mkdir -p "$(dirname "$ROCM7_TREE")"
  mkdir "$ROCM7_TREE"
  touch "$ROCM7_TREE/.recipe"
  # dpkg replaces a file by renaming another over it, so the trees can share the gigabytes in /usr.
  cp -al "$SID_TREE/usr" "$ROCM7_TREE" 2>/dev/null || cp -a "$SID_TREE/usr" "$ROCM7_TREE"
  find "$SID_TREE" -mindepth 1 -maxdepth 1 ! -name usr -exec cp -a -t "$ROCM7_TREE" {} +
  echo "deb $(debian_mirror) experimental main" >"$ROCM7_TREE/etc/apt/sources.list.d/experimental.list"
  scripts/in-rocm7 apt-get -qq update
  scripts/in-rocm7 "${apt_install[@]}" -t experimental "$@" >/dev/null
  echo "$recipe" >"$ROCM7_TREE/.recipe"
}
