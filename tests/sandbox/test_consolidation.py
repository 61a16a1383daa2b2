"""Consolidation and roll-outs under a live daemon, as an operator sees them."""

import subprocess

from support.cluster import node_type
from support.fetch import fetch
from support.program import wait_for
from support.sandbox import Sandbox, sandbox_config


def two_sizes(consolidation):
    return sandbox_config(
        idle_seconds=2,
        settings={"consolidation": consolidation},
        large=node_type({"CPU": 8}, price_per_hour=0.44),
        small=node_type({"CPU": 2}, price_per_hour=0.2),
    )


def strand_an_actor(cluster):
    burst = cluster.submit("--wait", actors=1, resources={"CPU": 7})
    cluster.submit("--wait", "--restartable", actors=1)
    cluster.run("sandbox cancel", "--job", burst)


def words(done):
    return " ".join(done.stdout.split())


def worker_ids(cluster):
    return {node["instance_id"] for node in cluster.joined_workers()}


def test_waste_is_named_everywhere_and_move_ends_it(tmp_path):
    with Sandbox(tmp_path, two_sizes("wind_down")) as cluster:
        strand_an_actor(cluster)
        waste = "(large) wastes $0.24 an hour, kept by actor of job 02000000"
        wait_for("the waste", lambda: waste in words(cluster.run("status")))
        assert "would cost $0.20 an hour on the cheapest fleet" in words(cluster.run("status"))
        assert "`move` would restart its actors" in words(cluster.run("why"))
        daemon = cluster.status()["daemon"]
        assert waste in fetch(daemon["page_address"], "/")[1]
        metrics = fetch(daemon["metrics_address"], "/metrics")[1]
        assert 'kept_by="actor of job 02000000"' in metrics
        assert "autoscaler_ideal_price_per_hour_dollars{" in metrics

        cluster.run("stop-daemon")
        cluster.config["consolidation"] = "move"
        cluster.save()
        (planned,) = wait_for("a plan", lambda: cluster.json("plan")["replace"])
        assert (planned["launch"], planned["saving_per_hour"]) == ({"small": 1}, 0.24)
        with cluster.background("daemon", "--dry-run", stderr=subprocess.PIPE) as watcher:
            said = next(line for line in watcher.stderr if "Would replace" in line)
        assert "with 1 small, restarting 1 actor: the work costs $0.24 an hour less" in said
        assert cluster.counts()["workers_by_type"] == {"large": 1}

        cluster.run("start-daemon")
        cluster.wait_until(workers_by_type={"small": 1}, running=1, moved=1, interrupted=0)


def test_work_returns_to_spot_when_there_is_some_again(tmp_path):
    config = sandbox_config(
        idle_seconds=2,
        settings={"consolidation": "move"},
        on_demand=node_type({"CPU": 2}, price_per_hour=1),
        spot=node_type({"CPU": 2}, price_per_hour=0.3),
    )
    with Sandbox(tmp_path, config) as cluster:
        cluster.run("sandbox market", "--type", "spot", "--capacity", 0)
        cluster.submit("--wait", "--restartable", actors=2)
        assert cluster.counts()["workers_by_type"] == {"on_demand": 1}
        cluster.run("sandbox market", "--type", "spot")
        cluster.wait_until(workers_by_type={"spot": 1}, running=2, moved=2, interrupted=0)


def test_an_edit_is_rolled_out_to_idle_workers_and_waits_for_busy_ones(tmp_path):
    config = sandbox_config(idle_seconds=10, cpu=node_type({"CPU": 2}, min_workers=3))
    with Sandbox(tmp_path, config) as cluster:
        cluster.wait_for_workers(3)
        old = worker_ids(cluster)
        job = cluster.submit("--wait", "--restartable", actors=1)
        wait_for("a busy worker", lambda: any(n["work"] for n in cluster.joined_workers()))
        cluster.config["available_node_types"]["cpu"]["labels"] = {"image": "two"}
        cluster.save()
        assert "replace 3 outdated workers (3 cpu)" in cluster.up()["steps"][-1]

        wait_for("the idle ones", lambda: "1 worker is outdated" in words(cluster.run("status")))
        assert cluster.counts()["work"]["moved"] == 0
        cluster.run("sandbox cancel", "--job", job)
        wait_for("the last", lambda: old.isdisjoint(worker_ids(cluster)))
        cluster.wait_for_workers(3)
        assert cluster.counts()["machines_launched"] == 1 + 3 + 3
