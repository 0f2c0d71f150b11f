# shellcheck shell=bash
# Installs Debian packages, on this system and in a Debian sid tree.

export TEST_DATA=${TEST_DATA:-/var/tmp/rocwrap-test-data}
export SID_TREE=${SID_TREE:-/var/tmp/rocwrap-sid}
export DEBIAN_FRONTEND=noninteractive

# The ROCm compiler and runtime, under the names that Debian 12 and sid share.
# shellcheck disable=SC2034
rocm_packages=(hipcc libamdhip64-dev g++ cmake make)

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
  "${within[@]}" apt-get -qq install -y --no-install-recommends -o Dpkg::Options::=--force-unsafe-io "${missing[@]}" >/dev/null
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
