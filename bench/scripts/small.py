"""Small jobs: small.py CONTEXTS JOBS OUTPUT. Saves the last answer, and prints the median seconds of a step.

A step is a context with its job if there are several contexts, and otherwise a job after the first.
"""

import sys
import time
from pathlib import Path

from pyspark import SparkContext

contexts, jobs, output = int(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3])
context_times, job_times = [], []
for _ in range(contexts):
    context_start = time.perf_counter()
    with SparkContext(appName="small") as sc:
        answer = sc.parallelize(range(100)).map(lambda n: (n % 3, n)).reduceByKey(lambda a, b: a + b).collect()
        for _ in range(jobs - 1):
            job_start = time.perf_counter()
            answer = sc.parallelize([1, 2, 3, 4]).map(lambda n: n + 1).collect()
            job_times.append(time.perf_counter() - job_start)
    context_times.append(time.perf_counter() - context_start)
if contexts * jobs > 1:
    times = sorted(context_times if contexts > 1 else job_times)
    print("seconds:", times[len(times) // 2])
output.write_text("".join(f"{record}\n" for record in answer))
