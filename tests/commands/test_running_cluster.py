"""request, kill-random-node, get-worker-ips and monitor."""

import socket
import time

import pytest
from support.cluster import Cluster, cluster_config, node_type
from support.program import wait_for


def test_a_request_scales_up_and_can_be_read_and_cleared(cluster):
    cluster.run("request", "--num-cpus=6", '--bundles=[{"CPU": 3}, {"CPU": 3.0}]')
    assert cluster.json("request")["bundles"] == [
        {"resources": {"CPU": 1}, "count": 6},
        {"resources": {"CPU": 3}, "count": 2},
    ]
    cluster.wait_for_workers(3)
    assert cluster.run("get-worker-ips").stdout.split() == [w["ip"] for w in cluster.workers()]
    assert cluster.run("request", "--clear").stdout == "No resources are requested.\n"


def test_the_daemon_lets_a_request_expire(cluster):
    cluster.config["idle_timeout_minutes"] = 0
    cluster.save()
    cluster.run("request", "--cpus=1", "--for=1h")
    cluster.wait_for_workers(1)
    cluster.run("request", "--cpus=1", "--for=1s")
    cluster.wait_for_workers(0)
    assert cluster.json("request")["bundles"] == []
    assert cluster.status()["request"] is None


def test_a_request_is_shown_outlives_the_daemon_and_ends_with_the_cluster(cluster):
    cluster.run("stop-daemon")
    asked = cluster.json("request", "--cpus=8", "--for=2h")
    assert asked["expires_at"] > time.time()
    cluster.up()
    cluster.wait_for_workers(2)
    assert cluster.status()["request"]["expires_at"] == pytest.approx(asked["expires_at"], abs=0.01)
    for command in ("status", "why"):
        shown = " ".join(cluster.run(command).stdout.split())
        assert "`autoscaler request` keeps room for 8 x {CPU: 1} for another" in shown
    assert cluster.json("plan")["request_resources_placements"]

    cluster.run("down", "-y")
    assert "has no head" in cluster.run("request", "--cpus=1", expect=1).stderr
    cluster.up()
    assert cluster.json("request")["bundles"] == []


def test_a_damaged_request_file_changes_nothing_and_can_be_cleared(cluster):
    cluster.run("request", "--cpus=1")
    cluster.wait_for_workers(1)
    (cluster.state_dir / "request.json").write_text("{")
    wait_for("the warning", lambda: "is damaged" in cluster.log())
    assert cluster.status()["request"]["bundles"] == [{"resources": {"CPU": 1}, "count": 1}]
    assert "is damaged" in cluster.run("request", expect=1).stderr
    cluster.run("request", "--clear")
    wait_for("the withdrawal", lambda: cluster.status()["request"] is None)


def test_with_an_address_and_no_daemon_it_asks_as_a_program_would(cluster):
    address = cluster.json("get-head-ip")["gcs_address"]
    cluster.run("stop-daemon")
    asked = cluster.json("request", "--address", address, "--cpus=2")
    assert asked["bundles"] == asked["request_resources"] == [{"resources": {"CPU": 1}, "count": 2}]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--cpus=-1"], "number of CPUs"),
        (["--bundles=GPU:1"], "takes JSON"),
        (["--bundles=[{}]"], "takes JSON"),
        (['--bundles={"GPU": "one"}'], "GPU must be a number"),
        (["--clear", "--gpus=1"], "excludes"),
        (["--cpus=1", "--for=soon"], "--for takes"),
    ],
)
def test_a_bad_request_is_bad_usage(stopped, flags, message):
    assert message in stopped.run("request", *flags, expect=2).stderr


def test_an_unreachable_gcs_gives_one_message(stopped):
    with socket.socket() as unlistened:
        unlistened.bind(("127.0.0.1", 0))
        address = "{}:{}".format(*unlistened.getsockname())
        (message,) = stopped.run("request", "--address", address, expect=1).stderr.splitlines()
    assert "cannot reach" in message
    assert address in message


@pytest.mark.parametrize("flags", [[], ["--hard"]])
def test_kill_random_node_needs_a_worker_and_a_yes(cluster, flags):
    assert "no worker to kill" in cluster.run("kill-random-node", "-y", *flags, expect=1).stderr
    cluster.run("request", "--cpus=1")
    cluster.wait_for_workers(1)
    (worker,) = cluster.workers()
    assert cluster.run("kill-random-node", *flags, stdin="no\n", expect=1).stdout == ""
    assert cluster.json("sandbox inspect")["live_nodes"] == 2

    killed = cluster.run("kill-random-node", *flags, stdin="y\n")
    assert killed.stdout == f"Killed node with IP {worker['ip']}\n"
    cluster.wait_for_workers(1, excluding=[worker["ip"]])


def test_monitor_follows_the_log(stopped, tmp_path):
    assert "no daemon is running" in stopped.run("monitor", expect=1).stderr
    stopped.up()
    shown = tmp_path / "shown"
    with open(shown, "w") as output, stopped.background("monitor", stdout=output):
        wait_for("the earlier lines", shown.read_text)
        stopped.run("request", "--cpus=1")
        wait_for("the launch", lambda: "small" in shown.read_text())
    assert len(stopped.run("monitor", "--lines=1", "--no-follow").stdout.splitlines()) == 1


def test_ten_thousand_small_tasks_take_forty_nodes_and_then_none(tmp_path):
    config = cluster_config(
        {"type": "sandbox", "boot_seconds": 0.1},
        settings={"idle_timeout_minutes": 0.01},
        large=node_type({"CPU": 64}, max_workers=50),
    )
    with Cluster(tmp_path, config) as cluster:
        cluster.run("sandbox submit", "--tasks=10000", "--seconds=9999", '--resources={"CPU":0.25}')
        wait_for("all to run", lambda: cluster.json("sandbox inspect")["work"]["running"] == 10000)
        assert len(cluster.workers()) == 40
        cluster.run("sandbox cancel")
        cluster.wait_for_workers(0)
        world = cluster.json("sandbox inspect")
        assert (world["machines_launched"], world["live_nodes"]) == (41, 1)
