"""Serve, Data and Tune under consolidation."""

import pytest
from support.program import wait_for
from support.ray_cluster import RayCluster
from support.stragglers import FILL, cordoned, two_sizes, worker_types

SERVE = """
import threading
from ray import serve

@serve.deployment(num_replicas=2, ray_actor_options={"num_cpus": 1}, health_check_period_s=1)
class Echo:
    async def __call__(self, number):
        return number

serve.start(proxy_location="Disabled")
group = ray.util.placement_group([{"CPU": 2}] * 2, strategy="STRICT_SPREAD")
assert group.wait(150)
handle = serve.run(Echo.bind(), route_prefix=None)

answered, failures, stop = [], [], threading.Event()
def ask():
    while not stop.wait(0.05):
        try:
            answered.append(handle.remote(len(answered)).result(timeout_s=100))
        except Exception as error:
            failures.append(repr(error))
threading.Thread(target=ask, daemon=True).start()
ray.util.remove_placement_group(group)
"""

DATA = """
def slow_square(batch):
    time.sleep(0.5)
    return {"id": batch["id"] ** 2}
rows = ray.data.range(240, override_num_blocks=12).map_batches(slow_square).take_all()
result = sorted(int(row["id"]) for row in rows)
"""

TUNE = """
from ray import tune
def trial(config):
    time.sleep(config["x"])
    return {"square": config["x"] ** 2}
grid = tune.Tuner(trial, param_space={"x": tune.grid_search([0, 1, 2])}).fit()
assert not grid.errors
result = sorted(each.metrics["square"] for each in grid)
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    config = two_sizes("move", idle_seconds=10, max_workers=4)
    with RayCluster(tmp_path_factory.mktemp("ray"), config, version="libraries") as running:
        yield running


@pytest.fixture(scope="module")
def driver(cluster):
    driver = cluster.driver()
    driver.run(FILL)
    return driver


def test_serve_shrinks_to_the_cheapest_fleet_and_no_request_fails(cluster, driver):
    driver.run(SERVE)
    assert worker_types(cluster)[:2] == ["large", "large"]
    wait_for("the cheapest fleet", lambda: worker_types(cluster) == ["small"] * 2, timeout=300)
    asked = driver.value("len(answered)")
    wait_for("more answers", lambda: driver.value("len(answered)") > asked + 10)
    driver.run("stop.set()")
    assert driver.value("failures") == []
    assert cluster.log().count("Restarted Serve replica of default#Echo") == 2
    driver.run("serve.shutdown()")


@pytest.mark.parametrize(
    ("program", "expected"),
    [(DATA, [n * n for n in range(240)]), (TUNE, [0, 1, 4])],
    ids=["data", "tune"],
)
def test_a_job_that_starts_on_cordoned_nodes_gives_its_result(cluster, driver, program, expected):
    restarts = cluster.log().count("Restarted")

    def has_cordon():
        # On a slow machine, the nodes may time out before a cordon has been seen.
        if len(worker_types(cluster)) < 2:
            driver.run("ray.util.remove_placement_group(fill(6))")
        return cordoned(cluster)

    wait_for("a cordon", has_cordon, timeout=300)
    driver.run(program)
    assert driver.value("result") == expected
    assert cluster.log().count("Restarted") == restarts
