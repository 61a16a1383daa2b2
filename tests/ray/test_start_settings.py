"""What `ray start` makes of the settings that we give it."""

from pathlib import Path

import pytest
from support.cluster import cluster_config, node_type
from support.program import wait_for
from support.ray_cluster import PROCESS, RayCluster

LIMIT = "RAY_max_resource_shapes_per_load_report"


@pytest.mark.parametrize(("env", "reported"), [({}, 150), ({LIMIT: "100"}, 100)])
def test_every_scheduling_class_is_seen_unless_the_user_sets_a_limit(tmp_path, env, reported):
    config = cluster_config(PROCESS, big=node_type({"CPU": 1}, max_workers=0))
    with RayCluster(tmp_path, config, env=env) as cluster:
        driver = cluster.driver()
        driver.run("""
            task = ray.remote(lambda: None)
            held = [task.options(num_cpus=2 + n).remote() for n in range(150)]
        """)
        wait_for("the demand", lambda: len(cluster.json("plan")["unplaced"]) == reported)
        # The count also passes 100 on its way up, so the raylet must say that it left some out.
        log = Path(cluster.env["RAY_TMPDIR"], "ray/session_latest/logs/raylet.out")
        wait_for("its word", lambda: ("than 100 scheduling" in log.read_text()) == bool(env))


def test_the_fraction_that_validate_warns_of_keeps_ray_from_starting(tmp_path):
    cluster = RayCluster(tmp_path, cluster_config(PROCESS, head_cpus=0.5))
    assert "resources.CPU: is a fraction" in cluster.run("validate").stderr
    assert "must all be whole numbers" in cluster.run("up", "-y", expect=1).stderr
    cluster.run("down", "-y")
