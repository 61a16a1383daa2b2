"""Edits of the cluster file under running work."""

import pytest
from support.cluster import node_type
from support.program import wait_for
from support.sandbox import Sandbox, sandbox_config


@pytest.fixture
def cluster(tmp_path):
    """Three workers of the type `cpu`, of which one is only half used."""
    config = sandbox_config(cpu=node_type({"CPU": 4}, price_per_hour=0.25, max_workers=3))
    with Sandbox(tmp_path, config) as sandbox:
        sandbox.submit("--wait", actors=5, resources={"CPU": 2})
        wait_for("three busy workers", lambda: len(loads(sandbox)) == 3)
        yield sandbox


def loads(cluster):
    workers = cluster.joined_workers()
    return {node["instance_id"]: node["work"]["load"] for node in workers if node["work"]}


def draining(cluster):
    nodes = cluster.world()["nodes"]
    return [node["instance_id"] for node in nodes if node["status"] == "DRAINING"]


def test_an_edit_that_would_end_work_is_shown_and_can_be_undone(cluster):
    types = cluster.config["available_node_types"]
    removed = types.pop("cpu")
    cluster.save()
    held = wait_for("the hold", lambda: cluster.status()["held_edit"])
    assert len(held["busy_nodes"]) == 3
    assert cluster.status()["price_per_hour"] == 0.75
    for command in ("status", "why"):
        said = " ".join(cluster.run(command).stdout.split())
        assert "would end the work on 3 busy nodes: its type cpu is not in the cluster file" in said

    types["cpu"] = removed
    cluster.save()
    wait_for("the end of the hold", lambda: cluster.status()["held_edit"] is None)
    assert draining(cluster) == []


def test_up_names_the_work_and_confirms_the_edit(cluster):
    by_load = loads(cluster)
    least_used = min(by_load, key=by_load.get)
    cluster.config["available_node_types"]["cpu"]["max_workers"] = 2
    cluster.save()

    refused = cluster.run("up", stdin="n\n", expect=None)
    assert refused.returncode != 0
    assert f"drain {least_used} (busy, using {{CPU: 2}})" in refused.stderr
    wait_for("the hold", lambda: cluster.status()["held_edit"])
    assert draining(cluster) == []

    assert len(cluster.up()["steps"]) == 1
    assert wait_for("the drain", lambda: draining(cluster), timeout=60) == [least_used]


def test_renamed_types_keep_their_machines_and_the_head(cluster):
    types = cluster.config["available_node_types"]
    types["four"], types["boss"] = types.pop("cpu"), types.pop("head")
    types["four"]["min_workers"] = 2
    cluster.config["head_node_type"] = "boss"
    cluster.save()
    assert cluster.up()["steps"] == []

    def names():
        return sorted(node["node_type"] for node in cluster.status()["nodes"])

    wait_for("the new names", lambda: names() == ["boss", "four", "four", "four"])
    assert cluster.status()["price_per_hour"] == 0.75
    assert draining(cluster) == []
    assert cluster.json("plan")["terminate"] == []
    assert len(cluster.json("down", "-y", "--workers-only", "--keep-min-workers")["kept"]) == 2


def swap_type(cluster, max_workers):
    types = cluster.config["available_node_types"]
    types["next"] = node_type({"CPU": 8}, min_workers=2)
    del types["cpu"]
    cluster.config["max_workers"] = max_workers
    cluster.save()
    cluster.up()


def test_a_swapped_type_waits_for_its_replacements_and_plan_says_so(cluster):
    cluster.config["available_node_types"]["next"] = node_type({"CPU": 8})
    cluster.save()
    cluster.run("sandbox market", "--type", "next", "--never-joins")
    swap_type(cluster, max_workers=5)
    wait_for("the reason", lambda: "replacements must join" in cluster.run("plan").stderr)
    assert draining(cluster) == []


def test_replacements_that_need_the_places_of_the_old_nodes_say_so(cluster):
    swap_type(cluster, max_workers=3)
    reason = "next is not launched yet: the limits leave no room until other machines are released"
    wait_for("the reason", lambda: reason in cluster.json("why")["problems"])
    wait_for("a drain", lambda: draining(cluster))
