#!/bin/bash
# Counts the words of Webster's dictionary of 1913, and prints the commonest.
set -eu

work=build/demo
rm -rf $work
mkdir -p $work
gzip -dc </usr/share/dictd/gcide.dict.dz >$work/webster.txt
echo
echo "\$ build/examples/wordcount $work/webster.txt $work/counts"
TIMEFORMAT="Counted the words in $(($(wc -c <$work/webster.txt) / 1000000)) MB of Webster's dictionary in %R s."
time build/examples/wordcount $work/webster.txt $work/counts
echo "The commonest:"
LC_ALL=C sort -k2,2nr $work/counts/part-* | head -n 10 | while read -r word count; do
    printf '%10d  %s\n' "$count" "$word"
done
