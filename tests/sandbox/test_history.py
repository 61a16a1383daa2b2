"""The daemon's history, and `simulate --history`."""

import os
import shutil
import signal

import pytest
from support.cluster import node_type
from support.replay import history_of, other_file, replay, wait_until_recorded
from support.sandbox import Sandbox, sandbox_config


def priced_workers(**options):
    return sandbox_config(cpu=node_type({"CPU": 2}, price_per_hour=3600), **options)


def test_a_replay_comes_near_the_bill_and_shows_a_cheaper_type(tmp_path):
    with Sandbox(tmp_path, priced_workers(boot_seconds=1, idle_seconds=3)) as cluster:
        cluster.submit(tasks=4, seconds=6)
        cluster.submit(groups=1, bundles=[{"CPU": 2}], seconds=6)
        cluster.wait_until(finished=5)
        cluster.wait_for_workers(0)
    cheaper = other_file(
        cluster, lambda config: config["available_node_types"]["cpu"].update(price_per_hour=900)
    )
    report = replay(cluster, cheaper)
    recorded, (same, other) = report["recorded"], report["results"]
    print("recorded", recorded["cost"], "replayed", same["cost"])
    assert recorded["work"] == {"finished": 5, "running": 0}
    assert same["workers"]["launched"] == recorded["workers"]["peak"] == 3
    assert same["cost"] == pytest.approx(recorded["cost"], rel=0.3)
    assert other["cost"] == pytest.approx(same["cost"] / 4)

    page = tmp_path / "replay.html"
    text = cluster.run("simulate", cheaper, "--history", "--html", page).stdout
    for shown in (" ".join(text.split()), page.read_text()):
        assert "Recorded" in shown
        assert "-75.0%" in shown
        assert "spot is never interrupted" in shown
    copied = shutil.copy(cluster.state_dir / "history.jsonl", tmp_path / "copied")
    assert cluster.json("simulate", cheaper, "--workload", copied) == report


def test_the_history_goes_on_after_a_kill_a_torn_line_and_its_deletion(tmp_path):
    with Sandbox(tmp_path, priced_workers()) as cluster:
        cluster.submit("--wait", actors=1)
        wait_until_recorded(cluster, '"start"')
        pid = cluster.daemon_pid()
        os.kill(pid, signal.SIGSTOP)
        with (cluster.state_dir / "history.jsonl").open("a") as history:
            history.write('{"t":12,"sta')
        os.kill(pid, signal.SIGKILL)
        wait_until_recorded(cluster, '"start"', times=2)
        assert replay(cluster)["recorded"]["work"] == {"finished": 0, "running": 1}

        (cluster.state_dir / "history.jsonl").unlink()
        cluster.submit("--wait", actors=2)
        wait_until_recorded(cluster, '"t":', times=2)
    assert replay(cluster)["recorded"]["work"]["running"] == 3


def test_a_dry_run_records_only_while_no_daemon_does(tmp_path):
    with Sandbox(tmp_path, priced_workers()) as cluster, cluster.background("daemon", "--dry-run"):
        cluster.submit("--wait", actors=1)
        wait_until_recorded(cluster, '"start"')
        assert history_of(cluster).count('"history"') == 1
        cluster.run("stop-daemon")
        wait_until_recorded(cluster, '"start"', times=2)


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        (["--history"], 1, "has no history"),
        ([], 2, "either --workload FILE, or --history"),
        (["--history", "--workload", "work.yaml"], 2, "either --workload FILE, or --history"),
        (["--history", "--days", "0"], 2, "--days must be above 0"),
        (["--workload", "work.yaml", "--days", "1"], 2, "--days goes with a history"),
    ],
)
def test_what_cannot_be_replayed_is_refused(tmp_path, args, status, message):
    cluster = Sandbox(tmp_path, priced_workers())
    assert message in cluster.run("simulate", *args, expect=status).stderr
