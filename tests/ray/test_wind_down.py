"""Cordons on real raylets."""

import os
import signal
from pathlib import Path

import pytest
from support.cluster import cluster_config, node_type
from support.program import wait_for
from support.ray_cluster import PROCESS, RayCluster
from support.stragglers import FILL, cordoned, trickle_ends_on_one_worker, two_sizes

FREE_CPUS = "ray.available_resources().get('CPU', 0)"


def test_a_trickle_of_spread_tasks_ends_on_one_worker(tmp_path):
    config = two_sizes("wind_down", idle_seconds=8)
    del config["available_node_types"]["small"]
    with RayCluster(tmp_path, config) as cluster:
        trickle_ends_on_one_worker(cluster, cluster.driver())


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    # Nodes are cordoned after a tenth of the idle timeout, and outlast these tests.
    cpu = node_type({"CPU": 1}, price_per_hour=1, max_workers=2)
    config = cluster_config(PROCESS, settings={"idle_timeout_minutes": 1.5}, cpu=cpu)
    with RayCluster(tmp_path_factory.mktemp("ray"), config) as running:
        yield running


@pytest.fixture(scope="module")
def driver(cluster):
    driver = cluster.driver()
    driver.run(FILL)
    return driver


@pytest.fixture
def closed(cluster, driver):
    """The address of the cordoned one of two idle workers."""
    driver.run("ray.util.remove_placement_group(fill(2))")
    wait_for("a cordon", lambda: cordoned(cluster) and driver.value(FREE_CPUS) == 1)
    return next(node["ip"] for node in cluster.status()["nodes"] if node.get("cordoned"))


def test_a_cordon_opens_for_work_that_waits(cluster, driver, closed):
    assert driver.value("ray.cluster_resources()['CPU']") == 2
    assert cluster.status()["usage"]["CPU"]["used"] == 0
    driver.run("""
@ray.remote(num_cpus=1)
class Holder:
    def ip(self):
        return ray.util.get_node_ip_address()
holders = [Holder.remote() for _ in range(2)]
""")
    assert closed in driver.value("ray.get([holder.ip.remote() for holder in holders])")
    driver.run("del holders")


def test_a_task_that_is_tied_to_a_cordoned_node_runs(driver, closed):
    driver.run(f"""
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy
(node,) = [n["NodeID"] for n in ray.nodes() if n["Alive"] and n["NodeManagerAddress"] == {closed!r}]
tied = NodeAffinitySchedulingStrategy(node, soft=False)
where = ray.remote(scheduling_strategy=tied)(lambda: ray.util.get_node_ip_address())
""")
    assert driver.value("ray.get(where.remote(), timeout=120)") == closed


@pytest.mark.usefixtures("closed")
def test_no_cordon_outlasts_stop_daemon_even_if_the_daemon_is_dead(cluster, driver):
    daemon = cluster.daemon_pid()
    supervisor = int(Path(f"/proc/{daemon}/stat").read_text().rpartition(")")[2].split()[1])
    os.kill(supervisor, signal.SIGKILL)
    os.kill(daemon, signal.SIGKILL)
    cluster.run("stop-daemon")
    wait_for("all CPUs", lambda: driver.value(FREE_CPUS) == 2)
    cluster.run("start-daemon")


@pytest.mark.usefixtures("closed")
def test_no_cordon_outlasts_a_restart(cluster, driver):
    daemon = cluster.daemon_pid()
    os.kill(daemon, signal.SIGSTOP)
    cluster.config["consolidation"] = "none"
    cluster.save()
    os.kill(daemon, signal.SIGKILL)
    wait_for("all CPUs", lambda: driver.value(FREE_CPUS) == 2)
    assert len(cluster.workers()) == 2
