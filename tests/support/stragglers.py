"""Real Ray clusters where a burst leaves a little work on too many or too large nodes."""

from support.cluster import cluster_config, node_type
from support.program import wait_for
from support.ray_cluster import PROCESS

# `fill(n)` holds n CPUs at once, and so brings up nodes for them.
FILL = """
def fill(cpus):
    group = ray.util.placement_group([{"CPU": 1}] * cpus)
    assert group.wait(150)
    return group
"""

TRICKLE = """
import threading
@ray.remote(max_retries=0, scheduling_strategy="SPREAD")
def step():
    time.sleep(0.1)
    return ray.get_runtime_context().get_node_id()

ran_on, failures, stop = [], [], threading.Event()
def trickle():
    while not stop.wait(0.2):
        try:
            ran_on.append(ray.get(step.remote()))
        except Exception as error:
            failures.append(repr(error))
threading.Thread(target=trickle, daemon=True).start()
"""

KEEPER = """
@ray.remote(num_cpus=1)
class Keeper:
    def node(self):
        return ray.get_runtime_context().get_node_id()
    def hold(self):
        self.made = ray.put(1)
"""


def two_sizes(consolidation, idle_seconds=4, **settings):
    """For each CPU, `large` is the cheaper."""
    return cluster_config(
        PROCESS,
        settings={
            "consolidation": consolidation,
            "idle_timeout_minutes": idle_seconds / 60,
            **settings,
        },
        large=node_type({"CPU": 3}, price_per_hour=0.44, max_workers=4),
        small=node_type({"CPU": 1}, price_per_hour=0.2, max_workers=12),
    )


def worker_types(cluster):
    return sorted(n["node_type"] for n in cluster.status()["nodes"] if n["kind"] == "worker")


def cordoned(cluster):
    return [node["instance_id"] for node in cluster.status()["nodes"] if node.get("cordoned")]


def why_text(cluster):
    return " ".join(cluster.run("why").stdout.split())


def trickle_ends_on_one_worker(cluster, driver):
    driver.run(FILL + "group = fill(9)")
    cluster.wait_for_workers(3)
    driver.run("ray.util.remove_placement_group(group)\n" + TRICKLE)
    wait_for("one worker", lambda: len(worker_types(cluster)) == 1)
    steps = driver.value("len(ran_on)")
    wait_for("more steps", lambda: driver.value("len(ran_on)") > steps + 5)
    driver.run("stop.set()")
    assert driver.value("failures") == []
    cluster.wait_for_workers(0)


def strand_on_large_node(cluster, driver, options):
    """Leaves `keeper` alone on a large node, and gives that node's id."""
    cluster.wait_for_workers(0)
    driver.run(f"""{KEEPER}
group = ray.util.placement_group([{{"CPU": 2}}])
assert group.wait(150)
keeper = Keeper.options({options}).remote()
""")
    node_id = driver.value("ray.get(keeper.node.remote())")
    driver.run("ray.util.remove_placement_group(group)")
    return node_id
