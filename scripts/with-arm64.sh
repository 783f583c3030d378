#!/bin/sh
# with-arm64.sh SYSROOT COMMAND...: runs a command under which arm64 programs start through qemu, as executor processes
# must. The rule that does it lives in a namespace of its own, which needs Linux 6.7, and ends with the command.
set -eu

QEMU_LD_PREFIX=$(realpath "$1")
export QEMU_LD_PREFIX
shift
[ ! -e /proc/sys/fs/binfmt_misc/qemu-aarch64 ] || exec "$@"

# The start of an ELF header: 64 bits, little-endian, a program or shared object, for machine 0xb7.
magic='\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\xb7\x00'
mask='\xff\xff\xff\xff\xff\xff\xff\x00\xff\xff\xff\xff\xff\xff\xff\xff\xfe\xff\xff\xff'
exec unshare --map-root-user --mount sh -ec '
    mount -t binfmt_misc none /proc/sys/fs/binfmt_misc ||
        { echo "This kernel has no private binfmt_misc: install qemu-user-binfmt and try again." >&2 && exit 1; }
    printf %s "$0" >/proc/sys/fs/binfmt_misc/register
    exec "$@"' ":qemu-aarch64:M::$magic:$mask:$(command -v qemu-aarch64):" "$@"
