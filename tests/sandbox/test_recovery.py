"""What the daemon does when it, its files or its disk fail."""

import json
import os
import signal
import subprocess

import pytest
from support.cluster import node_type
from support.program import wait_for
from support.sandbox import Sandbox, sandbox_config


def one_cpu_workers(**options):
    return sandbox_config(cpu=node_type({"CPU": 1}), **options)


def kill_daemon(cluster):
    """Returns once the supervisor has started another."""
    old = cluster.daemon_pid()
    os.kill(old, signal.SIGKILL)

    def restarted():
        daemon = json.loads(cluster.run("status", "--json", expect=None).stdout)["daemon"]
        return daemon["running"] and daemon["pid"] != old

    wait_for("a new daemon", restarted)


def test_kill_9_during_a_scale_up_neither_duplicates_nor_leaks(tmp_path):
    with Sandbox(tmp_path, one_cpu_workers(boot_seconds=1.5, idle_seconds=1)) as cluster:
        cluster.submit(actors=20)
        for launched in (1, 6):
            wait_for("launches", lambda least=launched: cluster.counts()["workers"] >= least)
            kill_daemon(cluster)
        cluster.wait_until(running=20, workers=20)
        cluster.run("sandbox cancel")
        cluster.wait_until(workers=0)
        assert cluster.counts()["machines_launched"] == 21


@pytest.mark.parametrize("damage", ["missing", "corrupt"])
def test_a_damaged_state_file_is_reported_and_rebuilt_from_tags(tmp_path, damage):
    with Sandbox(tmp_path, one_cpu_workers()) as cluster:
        cluster.submit("--wait", actors=3)
        cluster.run("stop-daemon")
        state = cluster.state_dir / "state.json"
        if damage == "missing":
            state.unlink()
        else:
            state.write_bytes(state.read_bytes()[:40])
        cluster.submit(actors=1)
        cluster.up("--no-restart")
        cluster.wait_until(running=4)
        assert f"is {damage}" in cluster.log()
        assert cluster.log().count("Adopted") == 3
        assert cluster.counts()["machines_launched"] == 5
        assert cluster.counts()["work"]["interrupted"] == 0


def test_with_the_disk_full_nothing_is_launched(tmp_path):
    disk = tmp_path / "state"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk], check=True)
    output = tmp_path / "daemon.txt"
    with Sandbox(tmp_path, one_cpu_workers()) as cluster, output.open("w") as stderr:
        cluster.run("stop-daemon")
        with pytest.raises(OSError, match="No space"):
            (disk / "filler").write_bytes(bytes(2 << 20))
        cluster.submit(actors=2)
        with cluster.background("daemon", stderr=stderr):
            wait_for("the warning", lambda: "Nothing is launched" in output.read_text())
            assert "No space left" in output.read_text()
            assert cluster.counts()["workers"] == 0
            (disk / "filler").unlink()
            cluster.wait_until(running=2, workers=2)
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_second_daemon_is_refused(tmp_path):
    with Sandbox(tmp_path, one_cpu_workers()) as cluster:
        assert str(cluster.daemon_pid()) in cluster.run("daemon", expect=1).stderr


def test_an_invalid_edit_keeps_the_last_good_config(tmp_path):
    with Sandbox(tmp_path, one_cpu_workers()) as cluster:
        address = cluster.counts()["address"]
        cluster.config["max_workers"] = "many"
        cluster.save()
        try:
            cluster.wait_for_log("Keeping the last good config")
            assert "max_workers" in cluster.log()
            cluster.run("sandbox submit", "--address", address, "--actors", 2, "--wait")
        finally:
            cluster.config["max_workers"] = 50
            cluster.config["available_node_types"]["cpu"]["min_workers"] = 3
            cluster.save()
        cluster.wait_until(workers=3)
        wait_for("the error to clear", lambda: cluster.status()["config_error"] is None)


def test_a_dry_run_says_what_it_would_do_and_does_none_of_it(tmp_path):
    config = sandbox_config(cpu=node_type({"CPU": 1}), gpu=node_type({"GPU": 1}), idle_seconds=0.1)
    output = tmp_path / "daemon.txt"
    with Sandbox(tmp_path, config) as cluster, output.open("w") as stderr:
        cluster.submit("--wait", actors=1)
        cluster.run("stop-daemon")
        cluster.run("sandbox cancel")
        cluster.submit(actors=2, resources={"GPU": 1})
        world = cluster.world()

        def files():
            paths = set(cluster.state_dir.iterdir()) - {cluster.state_dir / "history.jsonl"}
            return {path: path.read_bytes() for path in paths if path.is_file()}

        before = files()
        with cluster.background("daemon", "--dry-run", stderr=stderr):
            for intent in ("Would launch 2 gpu", "Would remove sim-000002"):
                wait_for(intent, lambda text=intent: text in output.read_text())
        assert cluster.world() == world
        assert files() == before


def test_the_daemon_follows_a_new_head_with_a_new_cluster_id(tmp_path):
    with Sandbox(tmp_path, one_cpu_workers()) as cluster:
        cluster.submit("--wait", actors=2)
        # A worker that the daemon has not seen join would be kept until its boot timeout.
        cluster.wait_for_workers(2)
        cluster.config["available_node_types"]["head"]["node_config"] = {"image": "newer"}
        cluster.save()
        cluster.up()
        cluster.wait_until(running=2, workers=2, machines_launched=6)
        cluster.submit(actors=1, resources={"CPU": 2})
        wait_for("a report", lambda: cluster.world()["report"]["infeasible_resource_requests"])
