#!/bin/sh
# arm64-sysroot.sh FOLDER: unpacks Debian's arm64 builds of the libraries that vonk needs. Apt keeps its lists in FOLDER
# too, so the machine's own packages and architectures stay as they are.
set -eu

folder=$(realpath -m "$1")
packages=$("$(dirname "$0")/install-packages.sh" list | grep -E '^lib.*-dev$' | xargs)
[ "$(cat "$folder/packages.txt" 2>/dev/null)" != "$packages" ] || exit 0

mkdir -p "$folder/apt/lists/partial" "$folder/apt/archives/partial"
touch "$folder/apt/status"
apt_arm64() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State="$folder/apt" \
        -o Dir::State::status="$folder/apt/status" -o Dir::Cache="$folder/apt" -o APT::Sandbox::User="$(id -un)" "$@"
}
apt_arm64 update || echo "Some package lists could not be fetched; trying with the others." >&2
apt_arm64 install --yes --download-only --no-install-recommends $packages
for archive in "$folder"/apt/archives/*.deb; do
    dpkg-deb --extract "$archive" "$folder"
done
# Absolute links would lead to this machine's own libraries.
find "$folder/usr/lib" "$folder/lib" -lname '/*' | while read -r link; do
    ln -sfn "$folder$(readlink "$link")" "$link"
done
echo "$packages" >"$folder/packages.txt"
