"""Work that asks for what Ray detects by itself, on a type that does not declare it."""

import re
from pathlib import Path

from support.cluster import cluster_config, node_type
from support.program import wait_for
from support.ray_cluster import PROCESS, RayCluster


def test_one_node_shows_the_memory_and_the_work_is_never_called_infeasible(tmp_path: Path) -> None:
    config = cluster_config(PROCESS, cpu=node_type({"CPU": 1}))
    # With this, Ray cancels the tasks that an autoscaler reports as infeasible.
    settings = {"RAY_enable_infeasible_task_early_exit": "true"}
    with RayCluster(tmp_path, config, env=settings) as cluster:
        driver = cluster.driver()
        driver.run("""
            @ray.remote(num_cpus=1, memory=10_000_000)
            class Holder:
                def node(self):
                    return ray.get_runtime_context().get_node_id()

            holders = [Holder.remote() for _ in range(3)]
        """)
        assert driver.value("len(set(ray.get([holder.node.remote() for holder in holders])))") == 3
        log = cluster.log()
        assert re.search(r"Launching (\d+) cpu: .*first node", log)
        assert sum(map(int, re.findall(r"Launching (\d+)", log))) == 3
        assert "could ever hold" not in log

        driver.run("too_large = Holder.options(memory=10**14).remote()")
        wait_for(
            "the verdict, now that the memory is known",
            lambda: [entry["cause"] for entry in cluster.status()["unplaced"]] == ["infeasible"],
        )
        assert len(cluster.workers()) == 3
