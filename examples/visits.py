"""Counts each user's visits in a web server's log, as visits.c does.

vonk submit examples/visits.py LOG OUTPUT_DIR
"""

import re
import sys
from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import pairwise

from pyspark import SparkContext

SECOND = timedelta(seconds=1)
QUIET_SECONDS = 30 * 60
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
REQUEST = re.compile(r"(\S+) \S+ (\S+) \[(\d+)/(\w+)/(\d+):(\d+):(\d+):(\d+) ([+-])(\d\d)(\d\d)\]")


def parse(line: str) -> tuple[str, int]:
    try:
        match = REQUEST.match(line)
        fields = match.groups() if match else ()
        address, login, day, month, year, hour, minute, second, sign, zone_hours, zone_minutes = fields
        clock = datetime(int(year), MONTHS.index(month) + 1, int(day), int(hour), int(minute), int(second))
    except ValueError:
        raise ValueError(f"expected ADDRESS IDENTITY LOGIN [DD/Mon/YYYY:HH:MM:SS ZONE]: {line!r}") from None
    offset = int(sign + zone_hours) * 3600 + int(sign + zone_minutes) * 60
    return address if login == "-" else login, (clock - datetime.min) // SECOND - offset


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
