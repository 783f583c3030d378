#!/bin/sh
# man-page.sh VONK: prints the man page. The commands describe themselves, so it cannot fall behind them.
set -eu

vonk=$1
verbatim() {
    echo .nf
    sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e 's/`/\\(ga/g' -e "s/'/\\\\(aq/g" -e 's/^/\\\&/'
    echo .fi
}

printf '.TH VONK 1 "" "%s" "User Commands"\n' "$("$vonk" --version)"
cat <<'END'
.SH NAME
vonk \- run Spark Core programs without the JVM
.SH SYNOPSIS
.B vonk
.I COMMAND
.RI [ ARGUMENTS ...]
.SH DESCRIPTION
vonk runs PySpark RDD scripts unchanged, and C programs that link libvonk.
.SH COMMANDS
END
for command in $("$vonk" --help | awk '/^  [a-z]/ { print $1 }'); do
    echo ".SS vonk $command"
    case $command in
    run | shell) "$vonk" "$command" --help | sed '/^Flags:/ { s/.*/The flags are those of vonk submit./; q; }' ;;
    *) "$vonk" "$command" --help ;;
    esac | verbatim
done
cat <<'END'
.SH ENVIRONMENT
.TP
.BR PYSPARK_PYTHON ", " PYSPARK_DRIVER_PYTHON
Another interpreter for tasks, or for the driver. It must be of the version that vonk was built for.
.TP
.B TMPDIR
Where spill files go, unless spark.local.dir is set.
.TP
.BR AWS_ACCESS_KEY_ID ", " AWS_SECRET_ACCESS_KEY ", " AWS_REGION ", " AWS_ENDPOINT_URL ", " AWS_PROFILE
For paths that start with s3:// or s3a://.
.SH EXIT STATUS
That of the program that was run; 2 for a mistake in the command line, 126 if the program cannot be run and 127 if it
is not found.
.SH SEE ALSO
The manual is in
.IR share/doc/vonk ,
under the prefix that vonk is installed in.
.I vonk.h
and the headers that it includes describe the C API.
END
