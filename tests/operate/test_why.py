import json
import os
import signal

from support.cluster import node_type
from support.program import wait_for


def submit(cluster, count, resources):
    cluster.run("sandbox submit", "--actors", count, "--resources", json.dumps(resources))


def demand_reason(cluster, cause):
    def find():
        reasons = [why for entry in cluster.json("why")["demand"] for why in entry["why"]]
        return next((why for why in reasons if why["cause"] == cause), None)

    return wait_for(f"demand that waits because of {cause}", find)


def node_reason(cluster, cause):
    def find():
        return next((n for n in cluster.json("why")["nodes"] if n["cause"] == cause), None)

    return wait_for(f"a node that stays because of {cause}", find)


def test_demand_that_is_held_back_names_what_holds_it_and_what_to_change(make_cluster):
    cluster = make_cluster(
        settings={"max_price_per_hour": 5},
        cpu=node_type({"CPU": 4}, max_workers=1, price_per_hour=0.25),
        dear=node_type({"TPU": 1}, price_per_hour=4),
        spot=node_type({"CPU": 1, "GPU": 1}, price_per_hour=0.25),
    )
    cluster.run("sandbox market", "--type", "spot", "--capacity", 0)
    for count, resources in [(3, {"CPU": 4}), (2, {"TPU": 1}), (1, {"GPU": 1}), (1, {"CPU": 64})]:
        submit(cluster, count, resources)

    wait_for("two over the limit", lambda: demand_reason(cluster, "limit")["count"] == 2)
    limit = demand_reason(cluster, "limit")
    assert "max_workers: 1" in limit["reason"]
    assert "max_workers" in limit["advice"]
    assert "max_price_per_hour: 5" in demand_reason(cluster, "budget")["reason"]
    assert "the next try is in" in demand_reason(cluster, "back_off")["reason"]
    assert (
        "64 CPU, and the nearest type, cpu, has 4" in demand_reason(cluster, "infeasible")["reason"]
    )
    text = cluster.run("why").stdout
    assert "To change it: Raise that max_workers." in text
    assert max(map(len, text.splitlines())) <= 80


def test_demand_names_the_node_that_it_waits_for_and_the_pacing(make_cluster):
    cluster = make_cluster(cpu=node_type({"CPU": 1}))
    cluster.run("sandbox market", "--type", "cpu", "--never-joins")
    submit(cluster, 8, {"CPU": 1})
    wait_for(
        "a node's name", lambda: "waiting for sim-" in demand_reason(cluster, "booting")["reason"]
    )
    wait_for("three paced", lambda: demand_reason(cluster, "paced")["count"] == 3)
    paced = demand_reason(cluster, "paced")
    assert "upscaling_speed allows 5 pending" in paced["reason"]


def test_each_node_says_why_it_stays(make_cluster):
    cluster = make_cluster(
        busy=node_type({"CPU": 4}),
        kept=node_type({"a": 1}, min_workers=1, idle_timeout_s=0),
        asked=node_type({"b": 1}, idle_timeout_s=0),
        waiting=node_type({"c": 1}, idle_timeout_s=600),
    )
    submit(cluster, 3, {"CPU": 1})
    cluster.run("request", "--bundles", '[{"b": 1}]')
    cluster.run(
        "sandbox submit", "--tasks", 1, "--seconds", 0.1, "--resources", '{"c": 1}', "--wait"
    )

    wait_for("the work", lambda: "using {CPU: 3}" in node_reason(cluster, "busy")["reason"])
    assert node_reason(cluster, "minimum")["node_type"] == "kept"
    assert node_reason(cluster, "floor")["node_type"] == "asked"
    wait_for("an address", lambda: node_reason(cluster, "not_idle_long_enough")["ip"])
    idle = node_reason(cluster, "not_idle_long_enough")
    assert idle["reason"].endswith(" of 10m")

    for name in (idle["instance_id"], idle["ip"]):
        assert [n["node_type"] for n in cluster.json("why", "--node", name)["nodes"]] == ["waiting"]
    assert "idle_timeout" in cluster.run("why", "--node", idle["ip"]).stdout
    assert "no node has" in cluster.run("why", "--node", "nowhere", expect=1).stderr


def test_a_minimum_is_named_before_the_idle_timeout_has_run_out(make_cluster):
    cluster = make_cluster(kept=node_type({"a": 1}, min_workers=1, idle_timeout_s=600))
    reason = node_reason(cluster, "not_idle_long_enough")["reason"]
    assert reason.endswith(" of 10m, and after that min_workers keeps it")


def test_a_request_that_is_met_is_not_pending(make_cluster):
    cluster = make_cluster()
    cluster.run("request", "--cpus", 4)
    demand_reason(cluster, "fits")
    assert cluster.run("why").stdout.startswith("No pending demand. Ray scales by")
    assert "No pending demand.\n\nIn force and met\n" in cluster.run("status").stdout


def test_a_refused_edit_and_a_stopped_daemon_come_first(make_cluster):
    cluster = make_cluster()
    cluster.config["provider"]["type"] = "process"
    cluster.save()
    wait_for("the error", lambda: "cannot change" in "".join(cluster.json("why")["problems"]))
    cluster.config["provider"]["type"] = "sandbox"
    cluster.save()
    cluster.run("stop-daemon")
    assert cluster.run("why").stdout.startswith("! No daemon is running")


def test_status_why_and_a_restart_work_while_the_file_is_invalid(make_cluster):
    cluster = make_cluster()
    good = cluster.path.read_text()
    wait_for("the copy", (cluster.state_dir / "last-good-config.json").exists)
    cluster.path.write_text(good.replace('"max_workers": 50', '"max_workers": -1'))
    wait_for("the error", lambda: "max_workers" in (cluster.status()["config_error"] or ""))
    assert "last good config" in cluster.run("why").stdout

    before = cluster.status()["daemon"]
    os.kill(before["pid"], signal.SIGKILL)
    wait_for(
        "a new daemon", lambda: cluster.status()["daemon"]["started_at"] > before["started_at"]
    )
    cluster.path.write_text(good)
