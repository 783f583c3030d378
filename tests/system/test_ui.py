"""The page in Chromium, our log in Spark's History Server, and Spark's log in our page."""

import json
import os
import shutil
import urllib.error

import pytest
from event_logs import MARKUP, Log, rdd, report, serving, stage
from pyspark_engines import PROGRAMS, on_vonk, printed_by, spark_command
from running import fetch, started
from s3_server import free_port
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.wait import WebDriverWait
from workloads import options

ORDERS = PROGRAMS / "orders.py"
QUIET = "disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"


@pytest.fixture(scope="module")
def chromium():
    chrome = webdriver.ChromeOptions()
    chrome.binary_location = shutil.which("chromium")
    for flag in ["headless", "window-size=1300,2000", *QUIET.split(), *(["no-sandbox"] if os.geteuid() == 0 else [])]:
        chrome.add_argument(f"--{flag}")
    chrome.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=chrome) as driver:
        yield driver


@pytest.fixture
def browser(chromium):
    """No page may throw, or ask for anything that its policy forbids."""
    yield chromium
    chromium.get("about:blank")
    assert chromium.get_log("browser") == []


@pytest.fixture(scope="module")
def our_logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ours") / "logs"
    flags = options("local[2]", {"spark.eventLog.enabled": "true", "spark.eventLog.dir": folder})
    on_vonk(*flags, ORDERS, "fail")
    return folder


def open_report(browser, log, job=None):
    data = report(log)
    browser.get((log.parent / "page.html").as_uri() + ("" if job is None else f"#job={job}"))
    return data


def texts(browser, selector):
    return browser.execute_script(
        "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector
    )


def click(browser, selector):
    browser.find_element("css selector", selector).click()


def wait_for(browser, selector, wanted):
    WebDriverWait(browser, 60, 0.05).until(lambda _: texts(browser, selector) == wanted)


def check_orders_page(browser):
    assert texts(browser, "#jobs .badge") == ["done", "done", "failed"]
    assert "ZeroDivisionError" in texts(browser, "#failures pre")[0]
    assert "1 / total[0]" in texts(browser, "#failures pre")[0]
    assert texts(browser, ".card .badge:last-child:not(.cached)") == ["skipped", "failed"]
    click(browser, "#jobs tbody tr:nth-child(2)")
    wait_for(browser, "#graph h2", ["Job 1"])
    assert texts(browser, ".card.skipped header .badge") == ["shared", "skipped"]
    assert texts(browser, ".card.skipped footer") == ["stage 0 did this work"]
    assert len(texts(browser, ".arrow")) == len(texts(browser, ".card")) - 1
    assert "cached" in texts(browser, ".card .badge")
    assert len(texts(browser, "#cached tbody tr")) == 1


def test_the_page_of_a_run(browser, our_logs):
    open_report(browser, our_logs)
    check_orders_page(browser)
    assert "300,000" in texts(browser, "#stages td")
    click(browser, "#jobs th")
    assert texts(browser, "#jobs td:first-child") == ["2", "1", "0"]
    spilling = "[...document.querySelectorAll('.card')].filter(card => card.scrollHeight > card.clientHeight)"
    assert browser.execute_script(f"return {spilling}.length") == 0


def test_the_page_of_a_run_on_spark(browser, tmp_path):
    (logs := tmp_path / "logs").mkdir()
    settings = {"eventLog.enabled": "true", "eventLog.compress": "false", "eventLog.dir": logs, "ui.enabled": "false"}
    flags = options("local[2]", {f"spark.{key}": value for key, value in settings.items()})
    printed_by(*spark_command("spark-submit"), *flags, ORDERS, "fail", cwd=tmp_path)
    data = open_report(browser, logs)
    assert (data["damagedLines"], data["ended"], data["cores"]) == (0, True, 2)
    assert data["taskCount"] == sum(log.read_text().count("SparkListenerTaskEnd") for log in logs.glob("*/events_*"))
    check_orders_page(browser)


def test_findings_are_put_into_words(browser, tmp_path):
    chain = [rdd(0, "textFile at app.py:1"), rdd(1, "map at app.py:2", [0])]
    log = Log().job(stage([100] * 7 + [2000], read=[10] * 7 + [2048])).job(stage([3000]))
    log.job(stage([4000] * 4, chain, spilled=1 << 28)).job(stage([3500] * 4, chain))
    open_report(browser, log.end().write(tmp_path))
    words = " ".join(texts(browser, ".finding"))
    for part in (
        "Partition 7 took 2.00 s",
        "2.00 KiB against 10 B",
        "1 task for 4 cores",
        "1.00 GiB",
        "computed twice",
    ):
        assert part in words


def test_the_timeline_names_a_task_and_zooms(browser, tmp_path):
    open_report(browser, Log(cores=1).job(stage([100, 800, 100])).end().write(tmp_path))
    canvas = browser.find_element("css selector", "canvas")
    webdriver.ActionChains(browser).move_to_element(canvas).move_by_offset(0, 10).perform()
    assert "Partition 1: done, 800 ms" in texts(browser, ".tip")[0]
    webdriver.ActionChains(browser).click_and_hold().move_by_offset(100, 0).release().perform()
    assert texts(browser, "#timeline button") == ["Zoom out"]


def test_long_lists_open_at_the_chosen_job_and_the_stage_that_ran(browser, tmp_path):
    log = Log()
    for _ in range(40):
        log.job(stage([1]))
    log.job(*(stage(None, parents=[40 + i]) for i in range(-1, 39)), stage([9], parents=[79]))
    open_report(browser, log.end().write(tmp_path), job=40)
    in_view = """const item = document.querySelector(arguments[0]), box = item.closest("[data-scroll]");
        const a = item.getBoundingClientRect(), b = box.getBoundingClientRect();
        return a.left >= b.left && a.left < b.right && a.top >= b.top && a.top < b.bottom"""
    for selector in ("#jobs .chosen", ".card.done", "#stages tbody tr:last-child"):
        assert browser.execute_script(in_view, selector), selector


def test_markup_in_names_is_shown_as_it_is(browser, tmp_path):
    open_report(
        browser, Log(name=MARKUP).job(stage([1], [rdd(0, MARKUP, cached=True)], failure=MARKUP)).write(tmp_path)
    )
    for selector in ("h1", "#jobs a", ".card .operator", "#failures pre", "#stages td.name", "#cached td.name"):
        assert texts(browser, selector)[0] == MARKUP
    assert browser.execute_script("return [window.ran, document.images.length]") == [None, 0]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_follows_the_theme_and_fits_a_phone(browser, our_logs, scheme):
    browser.execute_cdp_cmd(
        "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
    )
    phone = {"width": 375, "height": 800, "deviceScaleFactor": 2, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    open_report(browser, our_logs, job=1)
    width, colour = browser.execute_script(
        "return [document.documentElement.scrollWidth, getComputedStyle(document.body).backgroundColor]"
    )
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert width <= 375
    assert (int(colour[4:].split(",")[0]) < 128) == (scheme == "dark")


def test_logs_with_little_in_them_and_no_graphviz(browser, tmp_path):
    for number, log in enumerate([Log(), Log().job(stage([])), Log().job(stage([1]), stage([1], parents=[0]))]):
        report(log.write(tmp_path), env={"PATH": ""})
        browser.get(f"{(tmp_path / 'page.html').as_uri()}?{number}")
        assert len(texts(browser, ".card")) == log.stages
    assert "graphviz" in texts(browser, "#graph .note")[0]


def test_a_served_page_keeps_up(browser, tmp_path):
    text = Log().job(stage([5, 6]), stage([8], parents=[0])).end().text()
    half = text.index("TaskEnd")
    (tmp_path / "log").write_text(text[:half])
    with serving("ui", "--port", "0", tmp_path / "log") as (_, port):
        browser.get(f"http://127.0.0.1:{port}/")
        assert texts(browser, ".card .badge") == ["running", "waiting"]
        with (tmp_path / "log").open("a") as log:
            log.write(text[half:])
        wait_for(browser, ".card .badge", ["done", "done"])


@pytest.fixture
def history_server(our_logs, tmp_path):
    port = free_port()
    settings = f"SPARK_HISTORY_OPTS=-Dspark.history.fs.logDirectory={our_logs} -Dspark.history.ui.port={port}"
    command = ["env", settings, *spark_command("spark-class"), "org.apache.spark.deploy.history.HistoryServer"]
    with (tmp_path / "output").open("w") as output, started(command, cwd=tmp_path, stdout=output, stderr=output):
        yield lambda path: fetch(f"http://127.0.0.1:{port}/{path}")


def test_sparks_history_server_reads_our_log(history_server, our_logs):
    def api(path):
        return json.loads(history_server(f"api/v1/applications{path}"))

    ours = report(our_logs)
    [application] = WebDriverWait(None, 180, ignored_exceptions=[urllib.error.URLError]).until(lambda _: api(""))
    assert (application["id"], application["name"], application["attempts"][0]["completed"]) == (
        ours["id"],
        "orders",
        True,
    )
    jobs = sorted(api(f"/{ours['id']}/jobs"), key=lambda job: job["jobId"])
    counts = [
        (job["status"], job["numCompletedStages"], job["numSkippedStages"], job["numCompletedTasks"]) for job in jobs
    ]
    assert counts == [("SUCCEEDED", 2, 0, 12), ("SUCCEEDED", 4, 1, 26), ("FAILED", 0, 1, 0)]
    stages = api(f"/{ours['id']}/stages?details=true")
    assert len(stages) == len(ours["stages"])
    for theirs in stages:
        own = ours["stages"][str(theirs["stageId"])]
        status = {"done": "COMPLETE", "waiting": "SKIPPED", "failed": "FAILED"}[own["state"]]
        assert (theirs["name"], theirs["status"], theirs["numTasks"]) == (own["name"], status, own["tasks"])
        assert (theirs["shuffleReadBytes"], theirs["shuffleWriteBytes"]) == (own["shuffleRead"], own["shuffleWrite"])
        assert len(theirs["tasks"]) == own["succeeded"] + own["failed"]
    assert "collect at orders.py" in history_server(f"history/{ours['id']}/jobs/job/?id=1")
    assert "ZeroDivisionError" in history_server(f"history/{ours['id']}/stages/")
