"""Consolidation on the oldest Ray that is supported."""

import pytest
from support.program import wait_for
from support.ray_cluster import RayCluster
from support.stragglers import (
    strand_on_large_node,
    trickle_ends_on_one_worker,
    two_sizes,
    why_text,
    worker_types,
)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    config = two_sizes("move", idle_seconds=6)
    with RayCluster(tmp_path_factory.mktemp("ray"), config, version="2.39.0") as running:
        yield running


@pytest.fixture(scope="module")
def driver(cluster):
    return cluster.driver()


def test_a_trickle_of_spread_tasks_ends_on_one_worker(cluster, driver):
    trickle_ends_on_one_worker(cluster, driver)


def test_an_actor_with_restarts_to_spare_is_moved(cluster, driver):
    first = strand_on_large_node(cluster, driver, "max_restarts=3, max_task_retries=-1")
    wait_for("the cheapest fleet", lambda: worker_types(cluster) == ["small"])
    assert driver.value("ray.get(keeper.node.remote())") != first
    driver.run("ray.kill(keeper)")


def test_an_actor_keeps_its_last_restart_and_why_says_what_this_ray_lacks(cluster, driver):
    first = strand_on_large_node(cluster, driver, "max_restarts=1")
    wait_for("the reason", lambda: "has too few restarts left" in why_text(cluster))
    assert "This Ray lacks free restarts" in why_text(cluster)
    assert driver.value("ray.get(keeper.node.remote())") == first
