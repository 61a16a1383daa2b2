"""What the commands, the page and the metrics say of the budget and of unknown prices."""

import json
from collections.abc import Callable
from typing import Any

from support.cluster import Cluster, node_type
from support.fetch import fetch
from support.program import wait_for

MakeCluster = Callable[..., Cluster]


def submit(cluster: Cluster, count: int, resources: dict[str, float], *flags: str) -> None:
    cluster.run("sandbox submit", "--actors", count, "--resources", json.dumps(resources), *flags)


def reasons(cluster: Cluster) -> list[dict[str, Any]]:
    return [why for entry in cluster.json("why")["demand"] for why in entry["why"]]


def words(cluster: Cluster, command: str) -> str:
    return " ".join(cluster.run(command).stdout.split())


def test_the_budget_names_what_it_holds_back_and_what_it_leaves_out(
    make_cluster: MakeCluster,
) -> None:
    cluster = make_cluster(
        settings={"max_price_per_hour": 2.5},
        cpu=node_type({"CPU": 4}, min_workers=3, price_per_hour=1),
        gpu=node_type({"CPU": 4, "GPU": 1}, min_workers=1),
    )
    cluster.wait_for_workers(2)
    submit(cluster, 1, {"GPU": 1})
    [reason] = wait_for("the demand", lambda: reasons(cluster))
    assert (reason["cause"], reason["node_type"]) == ("budget", "gpu")
    assert reason["advice"].startswith("Give that type a price_per_hour")
    short, unlaunched, uncounted = cluster.json("why")["problems"]
    assert short.startswith("cpu has 2 of its 3 min_workers")
    assert "is not launched: gpu. Give that type a price_per_hour" in unlaunched
    assert "leaves out 1 node whose price is unknown (head)" in uncounted
    assert "at least $2.00 an hour (1 node unpriced)" in words(cluster, "status")
    said = cluster.run("up", "--dry-run").stderr
    assert "available_node_types.gpu: has no price, so under max_price_per_hour it is not" in said
    assert "leaves out the head" in said


def test_a_cluster_above_its_budget_says_so_and_keeps_its_work(make_cluster: MakeCluster) -> None:
    cluster = make_cluster(settings={"max_price_per_hour": 5})
    submit(cluster, 3, {"CPU": 4}, "--wait")
    assert "above its budget" not in words(cluster, "status")
    cluster.config["max_price_per_hour"] = 0.5
    cluster.save()
    above = "costs at least $0.75 an hour, above its budget (max_price_per_hour: 0.5)"
    wait_for("status to say so", lambda: above in words(cluster, "status"))
    assert above in words(cluster, "why")
    assert "above its max_price_per_hour of 0.5" in words(cluster, "plan")
    assert len(cluster.joined_workers()) == 3


def test_an_unknown_price_is_never_shown_as_zero(make_cluster: MakeCluster) -> None:
    cluster = make_cluster(
        cpu=node_type({"CPU": 4}, min_workers=2),
        gpu=node_type({"CPU": 4, "GPU": 1}, price_per_hour=3),
    )
    cluster.wait_for_workers(2)
    status = cluster.status()
    assert (status["price_per_hour"], status["spend"], status["unpriced_nodes"]) == (None, None, 3)
    assert "? an hour (3 nodes unpriced), ? spent so far" in words(cluster, "status")
    page = fetch(status["daemon"]["page_address"], "/")[1]
    assert "<b>?</b>an hour (3 nodes unpriced)" in page
    metrics = fetch(status["daemon"]["metrics_address"], "/metrics")[1]
    assert "price_per_hour_dollars" not in metrics
    assert "spend_dollars" not in metrics
    assert "autoscaler_unpriced_nodes" in metrics
    plan = cluster.json("plan", "--live", "--demand", "3 x {CPU: 4}")
    assert (plan["price_per_hour"], plan["cluster_price_per_hour"]) == (None, None)
    assert (plan["unpriced_launches"], plan["unpriced_nodes"]) == (1, 4)


def test_plan_agrees_with_the_daemon_on_what_nodes_have_shown(make_cluster: MakeCluster) -> None:
    cpu = node_type({"CPU": 4}, idle_timeout_s=0)
    cpu["node_config"] = {"resources": {"memory": 8e9}}
    cluster = make_cluster(cpu=cpu)

    def planned(memory: float) -> tuple[dict[str, int], list[str]]:
        plan = cluster.json("plan", "--live", "--demand", f"4 x {{memory: {memory}}}")
        return plan["launch"], [entry["cause"] for entry in plan["unplaced"]]

    assert planned(8e9) == ({"cpu": 1}, ["unknown_resources"])
    task = ["--tasks", "1", "--seconds", "0.1", "--resources", '{"memory": 1e9}', "--wait"]
    cluster.run("sandbox submit", *task)
    cluster.wait_for_workers(0)
    assert planned(8e9) == ({"cpu": 4}, [])
    assert planned(9e9) == ({}, ["infeasible"])
