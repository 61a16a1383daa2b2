"""`consolidation: move` on real Ray."""

import pytest
from support.program import wait_for
from support.ray_cluster import RayCluster
from support.stragglers import strand_on_large_node, two_sizes, why_text, worker_types


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    config = two_sizes("move", protected_actors={"names": ["precious-*"]})
    with RayCluster(tmp_path_factory.mktemp("ray"), config) as running:
        yield running


@pytest.fixture(scope="module")
def driver(cluster):
    return cluster.driver()


def test_a_straggler_moves_to_a_small_node_and_keeps_its_restarts(cluster, driver):
    first = strand_on_large_node(cluster, driver, "max_restarts=1")
    wait_for("the cheapest fleet", lambda: worker_types(cluster) == ["small"])
    driver.run("call = keeper.node.options(max_task_retries=-1)")
    assert driver.value("ray.get(call.remote())") != first
    assert cluster.log().count("Restarted actor Keeper") == 1

    driver.run("ray.kill(keeper, no_restart=False)")
    assert driver.value("ray.get(call.remote())")
    driver.run("ray.kill(keeper)")


@pytest.mark.parametrize(
    ("options", "call", "obstacle"),
    [
        (
            "name='fragile'",
            "keeper.node.remote()",
            "Keeper 'fragile' of job 01000000 has max_restarts 0",
        ),
        (
            "name='precious-1', max_restarts=-1",
            "keeper.node.remote()",
            "among the protected_actors",
        ),
        ("max_restarts=-1", "keeper.hold.remote()", "owns objects, actors or groups"),
    ],
    ids=["no restarts", "protected", "owner"],
)
def test_why_names_the_actor_that_keeps_a_wasteful_node(cluster, driver, options, call, obstacle):
    first = strand_on_large_node(cluster, driver, options)
    driver.run(f"ray.get({call})")
    wait_for("the reason", lambda: obstacle in why_text(cluster) and "$0.24" in why_text(cluster))
    assert "wastes $0.24 an hour, kept by " in why_text(cluster)
    status = cluster.status()
    assert (status["ideal_price_per_hour"], status["replacements"]) == (0.2, [])
    assert driver.value("ray.get(keeper.node.remote())") == first
    driver.run("ray.kill(keeper)")
