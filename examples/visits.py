"""Counts each user's visits in a web server's log, as visits.c does.

vonk submit examples/visits.py LOG OUTPUT_DIR
"""

import re
import sys
from collections.abc import Iterable
from datetime import date
from itertools import pairwise

from pyspark import SparkContext

QUIET_SECONDS = 30 * 60
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
REQUEST = re.compile(rf"(\S+) \S+ (\S+) \[(\d+)/({'|'.join(MONTHS)})/(\d+):(\d+):(\d+):(\d+) ([+-]\d\d)(\d\d)\]")


def parse(line: str) -> tuple[str, int]:
    match = REQUEST.match(line)
    if not match:
        raise ValueError(f"expected ADDRESS IDENTITY LOGIN [DD/Mon/YYYY:HH:MM:SS ZONE]: {line!r}")
    address, login, day, month, year, hour, minute, second, zone_hours, zone_minutes = match.groups()
    hours = date(int(year), MONTHS.index(month) + 1, int(day)).toordinal() * 24 + int(hour) - int(zone_hours)
    minutes = hours * 60 + int(minute) - int(zone_hours[0] + zone_minutes)
    return address if login == "-" else login, minutes * 60 + int(second)


def summarise(times: Iterable[int]) -> tuple[int, int, int]:
    gaps = [later - earlier for earlier, later in pairwise(sorted(times))]
    short = [gap for gap in gaps if gap <= QUIET_SECONDS]
    return 1 + len(gaps) - len(short), 1 + len(gaps), sum(short)


if len(sys.argv) != 3:
    sys.exit(__doc__)
source, output = sys.argv[1:]

with SparkContext(appName="visits") as sc:
    activity = sc.textFile(source).filter(str.strip).map(parse).groupByKey().mapValues(summarise)
    activity.map(lambda pair: "\t".join([pair[0], *map(str, pair[1])])).saveAsTextFile(output)
