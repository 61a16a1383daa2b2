"""`autoscaler simulate`, on cases whose answers can be worked out by hand."""

import json
import re

import pytest
from support.cluster import node_type
from support.paths import SOURCE_DIR
from support.program import autoscaler
from support.sandbox import sandbox_config

CPU = node_type({"CPU": 4}, price_per_hour=1)
HOUR_OF_WORK = {"tasks": 8, "seconds": 3600}


def test_machines_are_paid_for_while_they_boot_work_and_idle(results):
    (result,) = results({"work": [HOUR_OF_WORK], "boot_seconds": 100})
    assert result["workers"]["peak"] == result["workers"]["launched"] == 2
    assert result["cost"] == pytest.approx(2 * (100 + 3600 + 300) / 3600, rel=0.01)
    assert result["utilisation"] == {"CPU": pytest.approx(0.9, rel=0.01), "GPU": None}
    assert 90 <= result["wait_seconds"]["median"] <= result["wait_seconds"]["p95"] <= 120
    assert result["work"] == {
        "waiting": 0,
        "running": 0,
        "finished": 8,
        "interrupted": 0,
        "moved": 0,
    }
    assert result["timeline"][-1]["workers"] == 0


def test_two_configs_are_compared_over_the_same_time(simulate, results):
    workload = {"work": [{"tasks": 4, "seconds": 60, "every_seconds": 900, "times": 10}]}
    configs = [sandbox_config(cpu=CPU, idle_seconds=seconds) for seconds in (30, 1800)]
    thrifty, ready = results(workload, *configs)
    assert (thrifty["workers"]["launched"], ready["workers"]["launched"]) == (10, 1)
    assert thrifty["cost"] < ready["cost"]
    assert thrifty["wait_seconds"]["median"] > ready["wait_seconds"]["median"] == 0
    assert len(thrifty["timeline"]) == len(ready["timeline"])
    assert "-90.0%" in simulate(workload, *configs).stdout


def test_faults_move_and_interrupt_work(results):
    config = sandbox_config(full=CPU, spot=node_type({"CPU": 4}, price_per_hour=0.3))
    faults = [
        {"kind": "sold_out", "node_type": "spot", "seconds": 600},
        {"kind": "preemption", "at_seconds": 1800, "seconds": 120},
    ]
    (result,) = results({"work": [HOUR_OF_WORK], "faults": faults}, config)
    launched = {name: usage["launched"] for name, usage in result["node_types"].items()}
    assert launched == {"full": 2, "spot": 1, "head": 0}
    assert (result["work"]["finished"], result["work"]["interrupted"]) == (8, 4)


def test_work_that_never_starts_is_explained(results):
    (result,) = results({"work": [{"actors": 3, "resources": {"GPU": 1}}]})
    assert result["work"]["waiting"] == 3
    assert result["wait_seconds"]["median"] is None
    assert any(note.startswith("3 x {GPU: 1} still waiting") for note in result["notes"])


@pytest.mark.parametrize(
    ("kind", "note"),
    [("gcs_down", "Nothing could be launched at the end"), ("daemon_killed", "not running")],
)
def test_work_that_waits_out_a_fault_is_explained(results, kind, note):
    faults = [{"kind": kind, "seconds": 900}]
    (result,) = results({"work": [HOUR_OF_WORK], "faults": faults, "until_seconds": 600})
    assert any(note in each for each in result["notes"])


def test_a_short_outage_of_the_daemon_does_not_end_a_long_one(results):
    faults = [{"kind": "daemon_killed", "seconds": seconds} for seconds in (900, 1)]
    (result,) = results({"work": [HOUR_OF_WORK], "faults": faults})
    assert result["wait_seconds"]["median"] > 900


def test_a_type_that_declares_nothing_is_learned(results):
    workload = {"work": [HOUR_OF_WORK], "node_types": {"cpu": {"resources": {"CPU": 2}}}}
    (result,) = results(workload, sandbox_config(cpu=node_type({})))
    assert result["workers"]["launched"] == 4
    assert result["cost"] is None


def test_a_price_of_a_type_that_is_never_used_does_not_make_the_cost_zero(results):
    types = {"cpu": node_type({"CPU": 4}), "gpu": node_type({"CPU": 1, "GPU": 1}, price_per_hour=3)}
    (result,) = results({"work": [HOUR_OF_WORK]}, sandbox_config(**types))
    assert (result["cost"], result["final_price_per_hour"]) == (None, None)
    assert result["unpriced_nodes"] == result["workers"]["launched"] + 1


def test_the_shipped_example_gives_the_same_report_every_time():
    configs = SOURCE_DIR / "configs"
    args = ["simulate", configs / "demo.yaml", "--workload", configs / "workloads" / "day.yaml"]
    report = autoscaler(*args, "--json").stdout
    assert report == autoscaler(*args, "--json").stdout
    assert json.loads(report)["results"][0]["work"]["finished"] == 3204


def test_the_page_stands_alone_and_names_stay_text(simulate, tmp_path):
    work = [HOUR_OF_WORK, {"actors": 1, "resources": {"<script>": 1}}]
    simulate({"work": work}, args=["--html", tmp_path / "report.html"])
    page = (tmp_path / "report.html").read_text()
    assert page.count("<svg") == 5
    assert "&lt;script&gt;" in page
    assert not any(outside in page for outside in ("<script", "src=", "href=", "url("))


@pytest.mark.parametrize(
    ("workload", "message"),
    [
        ({}, "there is no work"),
        ({"work": HOUR_OF_WORK}, "work must be a list"),
        ({"work": [HOUR_OF_WORK, {"tasks": 1}]}, "work[1]: tasks need seconds"),
        ({"work": [{**HOUR_OF_WORK, "seconds": "1h"}]}, "seconds must be a number"),
        ({"work": [{**HOUR_OF_WORK, "times": 2}]}, "every_seconds and times go together"),
        ({"work": [{**HOUR_OF_WORK, "at_seconds": 9_000_000}]}, "limit of 31 days"),
        ({"work": [{**HOUR_OF_WORK, "at": 5}]}, "seconds, at_seconds, every_seconds, times"),
        ({"work": [HOUR_OF_WORK], "boot": 5}, "unknown key 'boot'"),
        ({"work": [HOUR_OF_WORK], "node_types": {"tpu": {}}}, "no node type 'tpu'"),
        ({"work": [HOUR_OF_WORK], "faults": [{"kind": "flood"}]}, "faults[0]: kind must be one of"),
        ({"work": [HOUR_OF_WORK], "faults": [{"kind": "quota"}]}, "quota needs seconds"),
    ],
)
def test_a_bad_workload_is_refused_with_its_place(simulate, workload, message):
    refusal = simulate(workload, expect=2)
    assert "work.yaml: " in refusal.stderr
    assert message in refusal.stderr
    assert refusal.stdout == ""


def test_shares_differ_by_points_and_equal_lines_both_show(simulate, tmp_path):
    configs = [sandbox_config(cpu=node_type({"CPU": cpus}, price_per_hour=1)) for cpus in (4, 8)]
    workload = {"work": [{"actors": 4}], "boot_seconds": 0, "until_seconds": 3600}
    text = simulate(workload, *configs, args=["--html", tmp_path / "report.html"]).stdout
    assert re.search(r"CPU utilisation +100% +50% +-50 points", text)
    workers = (tmp_path / "report.html").read_text().partition("</figure>")[0]
    below, above = re.findall(r'<path style="([^"]*)" d="([^"]*)"', workers)
    assert below[1] == above[1]
    assert "stroke-width" in below[0]
    assert "stroke-width" not in above[0]
