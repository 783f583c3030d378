"""Adds up the page views in files of JSON lines, as json_events.c does.

vonk submit bench/programs/json_events.py EVENTS OUTPUT_DIR
"""

import json
import sys

from pyspark import SparkContext

source, output = sys.argv[1:]

with SparkContext(appName="json_events") as sc:
    views = sc.textFile(source).map(json.loads).filter(lambda event: event["type"] == "view")
    keyed = views.map(lambda view: ((view["user"]["country"], view["page"]), (1, view["ms"])))
    totals = keyed.reduceByKey(lambda a, b: (a[0] + b[0], a[1] + b[1]), sc.defaultParallelism)
    totals.map(lambda row: "\t".join(map(str, row[0] + row[1]))).saveAsTextFile(output)
