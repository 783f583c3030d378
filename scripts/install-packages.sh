#!/bin/sh
# Installs whichever Debian packages are missing for one purpose: build, test, system (tests), lint or ports.
# `list` only names those of the build.
set -eu

build="gcc g++ cmake ninja-build pkg-config libxxhash-dev libisal-dev libbz2-dev liblzma-dev libzstd-dev
       libjansson-dev libexpat1-dev libzmq3-dev libssl-dev libcurl4-openssl-dev libmicrohttpd-dev libcmocka-dev
       python3 python3-dev python3-cloudpickle"
case "${1:-}" in
build) wanted=$build ;;
test) wanted="$build python3-pytest openssl python3-numpy python3-pyte graphviz" ;;
system) wanted="$build python3-pytest openssl python3-numpy graphviz chromium chromium-driver python3-selenium iproute2
                slurmctld slurmd slurm-client munge openssh-server python3-yaml" ;;
lint) wanted="$build clang-format clang-tidy" ;;
ports) wanted="$build clang g++-aarch64-linux-gnu qemu-user" ;;
list) printf '%s\n' $build && exit ;;
*) echo "usage: $0 build|test|system|lint|ports|list" >&2 && exit 2 ;;
esac

if ! command -v apt-get >/dev/null; then
    echo "Packages can only be installed for you on Debian and its relatives. Going on, in the hope that" >&2
    echo "this system has its equivalents of:" $wanted >&2
    exit 0
fi

missing=
for package in $wanted; do
    dpkg-query --show --showformat '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root=
if [ "$(id -u)" != 0 ]; then
    as_root=sudo
    command -v sudo >/dev/null || { echo "As root, run: apt-get install$missing" >&2 && exit 1; }
fi
echo "Installing$missing"
$as_root apt-get update -q || echo "Some package lists could not be refreshed; trying with those at hand." >&2
# Debian starts a package's daemons unless this file forbids it, and again at each boot. Tests start their own.
policy=/usr/sbin/policy-rc.d
if [ ! -e $policy ]; then
    trap '$as_root rm -f $policy' EXIT
    trap 'exit 1' HUP INT TERM
    printf '#!/bin/sh\nexit 101\n' | $as_root tee $policy >/dev/null
    $as_root chmod 755 $policy
fi
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -q -y --no-install-recommends $missing
for package in $missing; do
    case $package in
    munge | slurmctld | slurmd) ! command -v systemctl >/dev/null || $as_root systemctl --quiet disable "$package" ;;
    openssh-server) ! command -v systemctl >/dev/null || $as_root systemctl --quiet disable ssh ;;
    esac
done
