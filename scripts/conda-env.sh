#!/bin/sh
# conda-env.sh FOLDER PACKAGE...: makes an environment of conda-forge packages, unless FOLDER already holds these.
set -eu

folder=$1
shift
[ "$(cat "$folder/packages.txt" 2>/dev/null)" != "$*" ] || exit 0
if ! command -v micromamba >/dev/null; then
    echo "This needs packages that Debian lacks ($*)." >&2
    echo "They come from conda-forge: put micromamba on your PATH and try again." >&2
    exit 1
fi
rm -rf "$folder"
micromamba create --quiet --yes --prefix "$(realpath -m "$folder")" --channel conda-forge "$@"
echo "$*" >"$folder/packages.txt"
