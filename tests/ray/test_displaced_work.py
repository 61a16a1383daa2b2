"""Work whose node goes away, or that never reaches the node bought for it, on real Ray."""

import subprocess

import pytest
from support.cluster import cluster_config, node_type
from support.program import wait_for
from support.ray_cluster import PROCESS, RayCluster, ray_workers

ACTOR = """
@ray.remote(num_cpus=1, max_restarts=1)
class Actor:
    def node(self):
        return ray.get_runtime_context().get_node_id()
"""


@pytest.fixture
def cluster(tmp_path):
    settings = {"idle_timeout_minutes": 0.02}
    config = cluster_config(PROCESS, settings=settings, cpu=node_type({"CPU": 1}))
    with RayCluster(tmp_path, config) as running:
        yield running


def test_a_preempted_actor_finds_its_next_node_waiting(cluster):
    driver = cluster.driver()
    driver.run(ACTOR + "actor = Actor.remote()")
    first = driver.value("ray.get(actor.node.remote())")
    doomed = cluster.workers()[0]["id"]
    notice = ["--reason", "DRAIN_NODE_REASON_PREEMPTION", "--reason-message", "spot"]
    target = ["--address", cluster.gcs_address(), "--node-id", first]
    subprocess.run(
        [cluster.bin / "ray", "drain-node", *target, *notice], env=cluster.env, check=True
    )

    def spare_is_kept():
        return any(node["cause"] == "demand" for node in cluster.joined_workers())

    wait_for("a replacement that outlasts its idle timeout", spare_is_kept)
    assert cluster.json("plan")["terminate"] == []
    assert "on a node that is leaving: 1 x {CPU: 1}" in cluster.run("why").stdout
    assert driver.value("ray.get(actor.node.remote())") == first
    assert [
        node["state"] for node in cluster.status()["nodes"] if node["instance_id"] == doomed
    ] == ["draining"]
    assert len(ray_workers(driver)) == 2


def test_a_placement_group_works_on_while_its_node_is_due_to_go(cluster):
    driver = cluster.driver()
    driver.run("""
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy
group = ray.util.placement_group([{"CPU": 1}])
inside = ray.remote(scheduling_strategy=PlacementGroupSchedulingStrategy(group))(lambda: 7)
ray.get(inside.remote())
""")
    wait_for("a busy worker", lambda: any(node["work"] for node in cluster.joined_workers()))
    cluster.config["available_node_types"]["cpu"]["max_workers"] = 0
    cluster.save()
    assert "placement group" in cluster.up()["steps"][0]
    wait_for("the drain", lambda: "Draining" in cluster.log())
    assert driver.value("[ray.get(inside.remote(), timeout=60) for _ in range(20)]") == [7] * 20

    driver.run("ray.util.remove_placement_group(group)")
    cluster.wait_for_workers(0)


def test_a_constraint_that_ray_hides_does_not_keep_nodes_for_ever(cluster):
    driver = cluster.driver()
    driver.run("""
from ray.util.scheduling_strategies import In, NodeLabelSchedulingStrategy
strategy = NodeLabelSchedulingStrategy(hard={"zone": In("nowhere")})
task = ray.remote(scheduling_strategy=strategy)(lambda: 7).remote()
""")
    unplaced = wait_for("the guard", lambda: cluster.status()["unplaced"])
    assert [entry["cause"] for entry in unplaced] == ["did_not_land"]
    cluster.wait_for_workers(0)
    assert len(ray_workers(driver)) == 1
    plan = cluster.json("plan")
    assert (plan["launch"], [entry["cause"] for entry in plan["unplaced"]]) == (
        {},
        ["did_not_land"],
    )
    assert "Ray left the node idle" in " ".join(cluster.run("why").stdout.split())
