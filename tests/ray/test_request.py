"""The operator's request beside a program's `request_resources`."""

from support.cluster import cluster_config, node_type
from support.program import wait_for
from support.ray_cluster import PROCESS, RayCluster


def test_neither_request_overwrites_the_other_and_the_larger_counts(tmp_path):
    small = node_type({"CPU": 1}, max_workers=5, idle_timeout_s=0)
    with RayCluster(tmp_path, cluster_config(PROCESS, small=small)) as cluster:
        driver = cluster.driver()
        driver.run("from ray.autoscaler.sdk import request_resources")

        def program_asks_for(cpus):
            def shown():
                demand = cluster.status()["demand"]
                return sum(entry["count"] for entry in demand if entry["source"] == "program")

            driver.run(f"request_resources(num_cpus={cpus})")
            wait_for("the daemon to see it", lambda: shown() == cpus)

        cluster.run("request", "--cpus=2", "--for=1h")
        cluster.wait_for_workers(2)
        workers = cluster.workers()
        for cpus in (1, 0, 2):
            program_asks_for(cpus)
            assert [node["state"] for node in cluster.status()["nodes"]] == ["running"] * 3
            assert cluster.workers() == workers
        program_asks_for(3)
        cluster.wait_for_workers(3)
        program_asks_for(1)
        cluster.wait_for_workers(2)

        assert "request_resources" in cluster.run("request", "--clear").stdout
        cluster.wait_for_workers(1)
        assert cluster.run("request", "--clear").stdout == "No resources are requested.\n"
        cluster.wait_for_workers(0)
        assert cluster.log().count("joined after") == 3
