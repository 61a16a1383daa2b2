"""What Ray says besides its snapshot: standby heads, others' drains, and TPU slices."""

import subprocess

import pytest
from support.cluster import cluster_config, node_type
from support.program import wait_for
from support.ray_cluster import PROCESS, RayCluster

ACTOR = """
@ray.remote(num_cpus=1)
class Actor:
    def node(self):
        return ray.get_runtime_context().get_node_id()
actor = Actor.remote()
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    config = cluster_config(
        PROCESS,
        settings={"idle_timeout_minutes": 0.05},
        cpu=node_type({"CPU": 1}),
        pod=node_type(
            {"CPU": 1, "TPU": 4}, hosts_per_replica=2, first_host_resources={"TPU-v7x-16-head": 1}
        ),
    )
    with RayCluster(tmp_path_factory.mktemp("ray"), config) as running:
        yield running


@pytest.fixture(scope="module")
def driver(cluster):
    return cluster.driver()


def test_the_deadline_and_the_reason_of_anothers_drain_are_read(cluster, driver):
    driver.run(ACTOR)
    node = driver.value("ray.get(actor.node.remote())")
    command = [cluster.bin / "ray", "drain-node", "--address", cluster.gcs_address()]
    command += ["--node-id", node, "--reason", "DRAIN_NODE_REASON_PREEMPTION"]
    command += ["--reason-message", "a new kernel", "--deadline-remaining-seconds", "7200"]
    subprocess.run(command, env=cluster.env, check=True)
    wait_for("the deadline", lambda: "something else is draining it, until" in cluster.log())
    assert cluster.json("plan")["launch"] == {}
    assert len(cluster.workers()) == 1
    driver.run("ray.kill(actor)")
    wait_for("the reason", lambda: "something else has drained it: a new kernel" in cluster.log())


def test_the_slice_api_starts_a_slice_from_zero_also_once_the_type_is_known(cluster, driver):
    driver.run("from ray.util.tpu import slice_placement_group")
    for _ in range(2):
        cluster.wait_for_workers(0)
        driver.run("held = slice_placement_group('2x2x2', 'v7x')")
        assert driver.value("held.placement_group.wait(120)")
        assert [node["node_type"] for node in cluster.status()["nodes"]].count("pod") == 1
        driver.run("held.shutdown()")


def test_a_standby_head_is_not_believed(cluster, driver):
    driver.run(ACTOR)
    node = driver.value("ray.get(actor.node.remote())")
    driver.run(f"from support.gcs_proxy import Standby; proxy = Standby({cluster.gcs_address()!r})")
    address = driver.value("proxy.address")
    assert "is a standby" in cluster.run("plan", "--address", address, expect=1).stderr
    cluster.run("stop-daemon")
    with cluster.background("daemon", "--address", address):
        wait_for("the problem", lambda: "is a standby" in str(cluster.json("why")["problems"]))
        driver.run("proxy.is_leader = True")
        wait_for("the leader", lambda: "standby" not in str(cluster.json("why")["problems"]))
        assert driver.value("ray.get(actor.node.remote())") == node
