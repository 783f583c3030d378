"""Event logs with chosen timings, and reading the page that the command makes of a log."""

import contextlib
import json
import re
import signal
import subprocess

from workloads import VONK, run

# Ends a script, an attribute, a comment and a Graphviz label, if it is ever taken for more than text.
MARKUP = '</script><img src=x onerror="window.ran=1"><!--"\\N&amp;é'


def rdd(number, site, parents=(), partitions=4, cached=False):
    level = {"Use Memory": cached, "Use Disk": False}
    info = {"RDD ID": number, "Name": site.split()[0], "Callsite": site, "Parent IDs": list(parents)}
    return {**info, "Number of Partitions": partitions, "Storage Level": level}


def stage(times, rdds=None, parents=(), read=None, spilled=0, failure=None, **info):
    """A task for each of `times`. With None instead, the stage is skipped."""
    fields = {"times": times, "rdds": rdds, "parents": parents, "read": read, "spilled": spilled}
    return {**fields, "failure": failure, "info": info}


class Log:
    """Runs stages one after another, each task on the first core that is free."""

    def __init__(self, cores=4, name="test"):
        self.events = []
        self.now = 1_700_000_000_000
        self.cores = cores
        self.jobs = self.stages = self.tasks = 0
        self.add("ApplicationStart", {"App Name": name, "Timestamp": self.now})
        self.add("ExecutorAdded", {"Executor ID": "1", "Executor Info": {"Host": name, "Total Cores": cores}})

    def add(self, kind, fields):
        self.events.append({"Event": f"SparkListener{kind}", **fields})

    def job(self, *stages):
        infos = [self.describe(self.stages + i, one) for i, one in enumerate(stages)]
        start = {"Job ID": self.jobs, "Submission Time": self.now, "Stage Infos": infos}
        self.add("JobStart", {**start, "Stage IDs": [info["Stage ID"] for info in infos]})
        for one, info in zip(stages, infos, strict=True):
            if one["times"] is not None:
                self.run_stage(one, info)
        failure = stages[-1]["failure"]
        result = {"Result": "JobFailed", "Exception": {"Message": failure}} if failure else {"Result": "JobSucceeded"}
        self.add("JobEnd", {"Job ID": self.jobs, "Completion Time": self.now, "Job Result": result})
        self.jobs += 1
        self.stages += len(stages)
        return self

    def describe(self, number, one):
        tasks = len(one["times"]) if one["times"] else self.cores
        rdds = one["rdds"] or [rdd(1000 + number, f"map at app.py:{number}", partitions=tasks)]
        info = {"Stage ID": number, "Stage Name": rdds[-1]["Callsite"], "Number of Tasks": tasks, "RDD Info": rdds}
        return {**info, "Parent IDs": list(one["parents"]), **one["info"]}

    def run_stage(self, one, info):
        self.add("StageSubmitted", {"Stage Info": {**info, "Submission Time": self.now}})
        free = [self.now] * self.cores
        for index, ms in enumerate(one["times"]):
            core = free.index(min(free))
            task = {"Task ID": self.tasks, "Index": index, "Launch Time": free[core], "Executor ID": "1"}
            self.add("TaskStart", {"Stage ID": info["Stage ID"], "Task Info": task})
            free[core] += ms
            self.tasks += 1
            read = {"Local Bytes Read": one["read"][index] if one["read"] else 0}
            end = {
                "Task Info": {**task, "Finish Time": free[core], "Failed": bool(one["failure"])},
                "Task End Reason": {"Description": one["failure"]} if one["failure"] else {"Reason": "Success"},
                "Task Metrics": {"Disk Bytes Spilled": one["spilled"], "Shuffle Read Metrics": read},
            }
            self.add("TaskEnd", {"Stage ID": info["Stage ID"], **end})
        self.now = max(free)
        failure = {"Failure Reason": one["failure"]} if one["failure"] else {}
        self.add("StageCompleted", {"Stage Info": {**info, "Completion Time": self.now, **failure}})

    def end(self):
        self.add("ApplicationEnd", {"Timestamp": self.now})
        return self

    def text(self):
        return "".join(json.dumps(event, separators=(",", ":")) + "\n" for event in self.events)

    def write(self, folder):
        (folder / "log").write_text(self.text())
        return folder / "log"


def data_of(page):
    return json.loads(re.search(r"<script id=data[^>]*>(.*?)</script>", page)[1])


def report(log, **how):
    """Writes page.html beside the log, and returns its data."""
    page = log.parent / "page.html"
    done = run([VONK, "report", log, "-o", page], **how)
    assert done.returncode == 0, done.stderr
    return data_of(page.read_text())


@contextlib.contextmanager
def serving(*words, vonk=VONK, **popen):
    """Runs the command until the block ends with Ctrl-C. Gives its process and the port that it announced."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([vonk, *words], text=True, **pipes, **popen) as process:
        try:
            yield process, int(re.search(r"http://127\.0\.0\.1:(\d+)/", process.stdout.readline())[1])
            process.send_signal(signal.SIGINT)
            process.wait(60)
        finally:
            process.kill()
