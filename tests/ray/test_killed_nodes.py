"""Work goes on while workers are killed."""

import os
from pathlib import Path

from support.cluster import cluster_config, node_type, running_processes
from support.free_retry import check_that_ending_a_preempted_node_is_free
from support.program import wait_for
from support.ray_cluster import PROCESS, RayCluster


def test_a_job_with_retries_outlives_soft_and_hard_kills(tmp_path):
    before = running_processes()
    config = cluster_config(PROCESS, small=node_type({"CPU": 1}, min_workers=2, max_workers=2))
    attempts, finish = tmp_path / "attempts", tmp_path / "finish"
    attempts.write_text("")

    def wait_for_attempts(count):
        wait_for(f"attempt {count}", lambda: len(attempts.read_text()) >= count)

    with RayCluster(tmp_path, config) as cluster:
        driver = cluster.driver()
        driver.run(f"""
            import os

            @ray.remote(max_retries=-1)
            def square(n):
                with open({str(attempts)!r}, "a") as attempts:
                    attempts.write("+")
                while not os.path.exists({str(finish)!r}):
                    time.sleep(0.1)
                return n * n

            results = [square.remote(n) for n in range(6)]
        """)
        wait_for_attempts(2)
        for kills, flags in enumerate([[], ["--hard"]], start=1):
            ips = {worker["ip"] for worker in cluster.workers()}
            message, ip = cluster.run("kill-random-node", "-y", *flags).stdout.rsplit(maxsplit=1)
            assert message == "Killed node with IP"
            assert ip in ips
            cluster.wait_for_workers(2, excluding=[ip])
            wait_for_attempts(2 + kills)
        finish.touch()
        assert driver.value("ray.get(results)") == [0, 1, 4, 9, 16, 25]

    assert running_processes().items() <= before.items()
    assert not Path(os.environ["RAY_TMPDIR"], "ray", "ray_current_cluster").exists()


def test_terminating_a_preempted_node_costs_its_task_no_retry(tmp_path):
    config = cluster_config(PROCESS, small=node_type({"CPU": 1}, max_workers=1))
    with RayCluster(tmp_path, config) as cluster:
        check_that_ending_a_preempted_node_is_free(cluster, [cluster.bin / "python"])
