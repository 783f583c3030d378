#!/bin/bash
# demo.sh TEXT: counts the words of a file or folder, and prints the commonest.
set -eu

counts=build/demo
rm -rf $counts
printf '\n$ build/examples/wordcount %q %s\n' "$1" $counts
TIMEFORMAT='That took %R s. The commonest words:'
time build/examples/wordcount "$1" $counts
LC_ALL=C sort -k2,2nr $counts/part-* | head -n 10 | while read -r word count; do
    printf '%10d  %s\n' "$count" "$word"
done

printf '\n$ build/vonk submit examples/wordcount.py %q\n' "$1"
TIMEFORMAT='The same as a PySpark script took %R s.'
time build/vonk submit examples/wordcount.py "$1"
