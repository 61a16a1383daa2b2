"""The simulated scheduler beside Ray's, on four nodes of four CPUs."""

import collections

import pytest
from support.cluster import cluster_config, node_type
from support.ray_cluster import PROCESS, RayCluster
from support.sandbox import Sandbox, sandbox_config

WORKERS = node_type({"CPU": 4}, min_workers=4, max_workers=4)
SETTINGS = {"consolidation": "none"}

# Each actor is placed before the next is asked for, and after the head has heard of it.
PLACE = """
@ray.remote(num_cpus=1)
class Actor:
    def ip(self):
        return ray.util.get_node_ip_address()

def await_free(cpus):
    while ray.available_resources().get("CPU", 0) != cpus:
        time.sleep(0.05)

def place(count, strategy):
    actors, ips = [], []
    for placed in range(count):
        await_free(16 - placed)
        actors.append(Actor.options(scheduling_strategy=strategy).remote())
        ips.append(ray.get(actors[-1].ip.remote()))
    for actor in actors:
        ray.kill(actor)
    return ips
"""


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    config = cluster_config(PROCESS, settings=SETTINGS, cpu=WORKERS)
    with RayCluster(tmp_path_factory.mktemp("ray"), config) as cluster:
        cluster.wait_for_workers(4)
        driver = cluster.driver()
        driver.run(PLACE)
        yield driver


@pytest.mark.parametrize(
    ("strategy", "count", "loads"),
    [("DEFAULT", 5, [1, 2, 2]), ("DEFAULT", 10, [2, 2, 3, 3]), ("SPREAD", 5, [1, 1, 1, 2])],
)
def test_the_nodes_get_the_same_loads(tmp_path, driver, strategy, count, loads):
    on_ray = collections.Counter(driver.value(f"place({count}, {strategy!r})"))
    with Sandbox(tmp_path, sandbox_config(settings=SETTINGS, cpu=WORKERS)) as sandbox:
        sandbox.wait_for_workers(4)
        sandbox.submit("--wait", actors=count, strategy=strategy)
        used = [
            4 - node["available"].get("CPU", 0)
            for node in sandbox.world()["nodes"]
            if node["total"].get("CPU")
        ]
    assert sorted(on_ray.values()) == sorted(filter(None, used)) == loads
