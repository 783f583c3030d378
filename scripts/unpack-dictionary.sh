#!/bin/sh
# Puts the benchmark's English in build/gcide.dict.dz. Installing dict-gcide would also start a dictionary server, so
# the package is only unpacked.
set -eu

dictionary=/usr/share/dictd/gcide.dict.dz
mkdir -p build
cd build
[ ! -e gcide.dict.dz ] || exit 0
if [ -e $dictionary ]; then
    cp $dictionary gcide.partial
else
    apt-get download -q dict-gcide ||
        { echo "Run apt-get update, or put the file $dictionary from dict-gcide in build/." >&2 && exit 1; }
    dpkg-deb --fsys-tarfile dict-gcide_*.deb | tar -xO .$dictionary >gcide.partial
    rm dict-gcide_*.deb
fi
mv gcide.partial gcide.dict.dz
