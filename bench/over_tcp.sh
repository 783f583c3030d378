#!/bin/bash
# over_tcp.sh VONK PROGRAM ARGUMENTS...: runs a C program on two one-core executors that join it over loopback TCP.
set -o pipefail
vonk=$1
shift
key=${TMPDIR:-/tmp}/vonk-key-$$-$RANDOM # the driver removes it
"$vonk" submit --master listen --conf spark.driver.host=127.0.0.1 --conf "vonk.keyFile=$key" "$@" 2>&1 | {
    read -r invitation
    [[ $invitation =~ --driver\ ([^ ]+) ]] || { echo "$invitation" && exec cat; }
    for _ in 1 2; do
        "$vonk" executor --driver "${BASH_REMATCH[1]}" --cores 1 --memory 6g <"$key" &
    done
    cat
    kill $(jobs -p) 2>/dev/null # one may have come too late for a short job
    wait
}
