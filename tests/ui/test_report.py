import json
import random
import re
import shutil
from pathlib import Path

import pytest
from event_logs import MARKUP, Log, data_of, rdd, report, stage
from workloads import BUILD, VONK, run

MIB = 1 << 20
SOURCE = rdd(0, "textFile at app.py:1")
PARSED = rdd(1, "map at app.py:2", [0])
CACHED = rdd(1, "map at app.py:2", [0], cached=True)


def bars(data):
    lanes = [lane for executor in data["timeline"]["executors"] for lane in executor["lanes"]]
    return [lane[i : i + 6] for lane in lanes for i in range(0, len(lane), 6)]


def test_the_figures_are_those_of_the_run(tmp_path):
    text = "".join(f"w{i % 50} and\n" for i in range(3000))
    (tmp_path / "in").write_text(text)
    program = [BUILD / "examples" / "wordcount", "in", "out"]
    done = run(
        [VONK, "submit", "--master", "local[2]", "--report", "page.html", *program],
        {"TMPDIR": str(tmp_path)},
        cwd=tmp_path,
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out", "page.html"]
    data = data_of((tmp_path / "page.html").read_text())
    first, second = data["stages"]["0"], data["stages"]["1"]
    assert (data["name"], data["ended"], data["cores"], data["findings"]) == ("wordcount", True, 2, [])
    assert (first["inputRecords"], first["inputBytes"], second["records"]) == (3000, len(text), 51)
    assert first["shuffleWrite"] == second["shuffleRead"] > 0
    assert first["operators"][0]["site"].startswith("textFile at wordcount.c:")
    assert len(bars(data)) == data["taskCount"] == first["tasks"] + second["tasks"]
    assert "\nedge 0 1 " in data["layouts"]


def test_a_log_of_the_first_release_opens_whole(tmp_path):
    data = report(Path(shutil.copy(Path(__file__).parent / "samples" / "wordcount-0.1.0.log", tmp_path)))
    first, second = data["stages"]["0"], data["stages"]["1"]
    assert (data["name"], data["ended"], data["cores"], data["findings"]) == ("wordcount", True, 2, [])
    assert (first["inputRecords"], first["inputBytes"], second["records"]) == (2, 10, 3)
    assert first["shuffleWrite"] == second["shuffleRead"] > 0
    assert len(bars(data)) == data["taskCount"] == 2


def test_a_failed_script_keeps_its_status_and_shows_its_traceback(tmp_path):
    (tmp_path / "app.py").write_text(
        "from pyspark import SparkContext\n"
        "sums = SparkContext('local[2]').range(9, numSlices=3).keyBy(int).reduceByKey(max).cache()\n"
        "sums.count()\n"
        "sums.map(lambda pair: 1 / pair[0]).count()\n"
    )
    assert run([VONK, "submit", "--report", "page.html", "app.py"], cwd=tmp_path).returncode == 1
    data = data_of((tmp_path / "page.html").read_text())
    failed = data["jobs"][0]
    assert (failed["id"], failed["state"], [one["ran"] for one in failed["stages"]]) == (1, "failed", [False, True])
    assert "1 / pair[0]" in data["failures"][0]["message"]
    assert [(one["cached"], one["partitions"]) for one in data["cached"]] == [(3, 3)]
    assert data["cores"] == 2


def twice(first, second, times=(900,) * 4, **info):
    return Log().job(stage(times, first, **info)).job(stage([900] * 4, second))


def fused(number, chain, steps):
    return {**rdd(number, f"map at app.py:{number}", [0]), "Fused Chain": chain, "Fused Steps": steps}


def crowded():
    """Two stages of two tasks, side by side on four cores."""
    log = Log().job(stage([2000, 2000]))
    log.now -= 2000
    return log.job(stage([2000, 2000]))


STORIES = {
    "one large partition": (Log().job(stage([100] * 7 + [2000], read=[10] * 7 + [900])), ["skew"]),
    "spilling": (Log().job(stage([900] * 4, spilled=50 * MIB, read=[60 * MIB] * 4)), ["spill"]),
    "one partition": (Log().job(stage([3000])), ["idle"]),
    "computed twice": (twice([SOURCE, PARSED], [SOURCE, PARSED]), ["repeat"]),
    "computed again as part of a chain": (twice([SOURCE, fused(2, 1, 2)], [SOURCE, fused(1, 1, 1)]), ["repeat"]),
    "two chains": (twice([SOURCE, fused(2, 1, 2)], [SOURCE, fused(1, 2, 1)]), []),
    "even": (Log().job(stage([900, 1000, 1100, 1300] * 3)), []),
    "skew too short to notice": (Log().job(stage([2] * 7 + [200])), []),
    "skew in a small part of the job": (Log().job(stage([100] * 7 + [900]), stage([9000] * 4)), []),
    "skew on one core": (Log(cores=1).job(stage([100] * 7 + [2000])), []),
    "workers that start slowly": (Log().job(stage([1500] * 4 + [50] * 12)), []),
    "a little spilling": (Log().job(stage([900] * 4, spilled=MIB, read=[900 * MIB] * 4)), []),
    "one quick partition": (Log().job(stage([80])), []),
    "take": (Log().job(stage([3000], [SOURCE])), []),
    "cores busy with another job": (crowded(), []),
    "cached": (twice([SOURCE, CACHED], [SOURCE, CACHED]), []),
    "only read twice": (twice([SOURCE], [SOURCE]), []),
    "cheap to compute": (twice([SOURCE, PARSED], [SOURCE, PARSED], [20] * 4), []),
    "sampled for a sort": (twice([SOURCE, PARSED], [SOURCE, PARSED], **{"Engine Pass": True}), []),
}


@pytest.mark.parametrize("story", STORIES)
def test_findings(story, tmp_path):
    log, kinds = STORIES[story]
    assert [finding["kind"] for finding in report(log.write(tmp_path))["findings"]] == kinds


def test_findings_name_the_culprit(tmp_path):
    [skew] = report(STORIES["one large partition"][0].write(tmp_path))["findings"]
    assert (skew["partition"], skew["ms"], skew["typicalMs"], skew["bytes"]) == (7, 2000, 100, 900)
    chain = [SOURCE, PARSED, rdd(2, "filter at app.py:3", [1])]
    [repeat] = report(twice(chain, chain).write(tmp_path))["findings"]
    assert (repeat["site"], repeat["stages"]) == ("filter at app.py:3", [0, 1])


def test_an_rdd_is_found_inside_fused_steps(tmp_path):
    (tmp_path / "app.py").write_text(
        "import time, pyspark\n"
        "numbers = pyspark.SparkContext('local[2]').range(2, numSlices=2)\n"
        "parsed = numbers.map(lambda n: time.sleep(0.32) or n)\n"
        "parsed.filter(bool).count()\n"
        "parsed.keyBy(str).reduceByKey(max).count()\n"
        "numbers.count()\n"
    )
    assert run([VONK, "submit", "--report", "page.html", "app.py"], cwd=tmp_path).returncode == 0
    [repeat] = [one for one in data_of((tmp_path / "page.html").read_text())["findings"] if one["kind"] == "repeat"]
    assert (repeat["site"], repeat["runs"], repeat["stages"]) == ("map at app.py:3", 2, [0, 1])


def test_a_log_may_be_cut_anywhere(tmp_path):
    text = Log().job(stage([5, 6]), stage([7], parents=[0])).end().text()
    for end in range(text.index("\n"), len(text) - 1, 97):
        (tmp_path / "log").write_text(text[:end])
        data = report(tmp_path / "log", env={"PATH": ""})
        whole = text[: end + 1].split("\n")[:-1]
        assert (data["ended"], data["damagedLines"]) == (False, 0)
        assert data["taskCount"] == sum("TaskEnd" in line for line in whole)


def test_damage_never_stops_the_page(tmp_path):
    log = Log().job(stage([5, 900], [SOURCE, CACHED]), stage([7], parents=[0], failure="no")).end()
    draw = random.Random(1)

    def damage(value):
        if draw.random() < 0.08:
            return draw.choice([None, -1, 0, 2**63 - 1, 1.5, "", '\0"\\', [], {}, [[]]])
        if isinstance(value, dict):
            return {key: damage(inner) for key, inner in value.items() if draw.random() > 0.03}
        return [damage(inner) for inner in value] if isinstance(value, list) else value

    for _ in range(60):
        lines = [json.dumps(damage(event), separators=(",", ":")) for event in draw.choices(log.events, k=60)]
        lines = [line[: draw.randrange(len(line) * 10)] for line in lines]
        (tmp_path / "log").write_text(log.text().split("\n")[0] + "\n" + "\n".join(lines))
        assert report(tmp_path / "log", env={"PATH": ""})["name"] is not None


def test_other_spacing_and_rolling_logs_read_the_same(tmp_path):
    log = Log().job(stage([5, 6, 7]), stage([7], parents=[0], failure="no")).end()
    wanted = report(log.write(tmp_path))
    (rolling := tmp_path / "logs" / "eventlog_v2_app").mkdir(parents=True)
    for number, event in enumerate(log.events, 1):
        (rolling / f"events_{number}_app").write_text(json.dumps(event, sort_keys=True) + "\n")
    assert report(rolling.parent) == report(rolling) == wanted


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "No such file"),
        (b"", "holds no events"),
        (b"a,b\n1,2\n", "is not an event log"),
        (b'{"a": 1}\n', "is not an event log"),
        (b"\x28\xb5\x2f\xfd\0\0", "spark.eventLog.compress=false"),
    ],
)
def test_bad_files_are_named(content, words, tmp_path):
    if content is not None:
        (tmp_path / "input").write_bytes(content)
    for command in (["report", "input", "-o", "page.html"], ["ui", "--port", "0", "input"]):
        done = run([VONK, *command], cwd=tmp_path)
        assert (done.returncode, "input" in done.stderr, words in done.stderr) == (1, True, True), done.stderr
    assert not (tmp_path / "page.html").exists()


def test_mistakes_lose_nothing(tmp_path):
    log = Log().write(tmp_path)
    assert "is the log itself" in run([VONK, "report", log, "-o", log]).stderr
    assert log.read_text() == Log().text()
    assert [run([VONK, *words]).returncode for words in (["report", log], ["ui"], ["ui", "--port=x", log])] == [2] * 3
    done = run([VONK, "submit", "--report", "missing/page.html", "touch", "ran"], cwd=tmp_path)
    assert (done.returncode, "missing/page.html" in done.stderr, (tmp_path / "ran").exists()) == (1, True, False)
    done = run([VONK, "submit", "--report", "page.html", "true"], cwd=tmp_path)
    assert (done.returncode, "left no event log" in done.stderr) == (1, True)


def test_text_stays_text(tmp_path):
    data = report(Log(name=MARKUP).job(stage([1], [rdd(0, MARKUP)], failure=MARKUP + "é" * 50000)).write(tmp_path))
    assert data["name"] == data["jobs"][0]["name"] == MARKUP
    assert data["failures"][0]["message"].startswith(MARKUP)
    page = (tmp_path / "page.html").read_text()
    assert (page.count("</script>"), "<img" in page, "<!--" in page) == (2, False, False)
    assert set(re.findall(r"https?://[^\"]*", page)) == {"http://www.w3.org/2000/svg"}


def test_graphviz_is_named_if_absent(tmp_path):
    assert "graphviz" in report(Log().job(stage([1])).write(tmp_path), env={"PATH": ""})["layoutProblem"]


def test_the_page_is_bounded(tmp_path):
    log = Log().job(stage([1] * 30000 + [7777] + [1] * 30000))
    log.job(*(stage([1], parents=range(max(1, i - 3), i)) for i in range(1, 2000)))
    for _ in range(1000):
        log.job(stage([1]))
    data = report(log.write(tmp_path))
    assert (data["jobCount"], len(data["jobs"]), data["jobs"][1]["drawn"]) == (1002, 400, 80)
    assert sum(bar[4] for bar in bars(data)) == data["taskCount"] == log.tasks
    assert [bar[4:] for bar in bars(data) if bar[1] == 7777] == [[1, 30000]]
    assert len(bars(data)) <= 20000
    assert (tmp_path / "page.html").stat().st_size < MIB


def test_a_stage_that_no_job_listed_belongs_to_the_job_that_runs(tmp_path):
    log = Log().job(stage([5]), stage([6], parents=[0]))
    start = next(event for event in log.events if "Stage IDs" in event)
    del start["Stage IDs"][0], start["Stage Infos"][0]
    (job,) = report(log.end().write(tmp_path))["jobs"]
    assert job["stages"] == [{"id": 0, "ran": True}, {"id": 1, "ran": True}]


def test_a_stage_keeps_its_operators_when_its_end_tells_fewer(tmp_path):
    log = Log().job(stage([5], [rdd(0, "textFile at app.py:1"), rdd(1, "map at app.py:2", [0], cached=True)]))
    end = next(event for event in log.events if event["Event"].endswith("StageCompleted"))["Stage Info"]
    end["RDD Info"] = end["RDD Info"][1:]
    assert [row["rdd"] for row in report(log.end().write(tmp_path))["stages"]["0"]["operators"]] == [0, 1]
