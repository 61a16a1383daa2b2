"""`pause` and `drain` against a remote head with real Ray."""

from support.program import wait_for
from support.ssh_cluster import RaySshCluster, raylets

START = """
import ray
from ray.util.placement_group import placement_group
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy as InGroup
ray.init("auto", namespace="test")

@ray.remote(num_cpus=2, max_restarts=1)
class Stays:
    def ping(self):
        pass

ray.get(Stays.options(name="stays", lifetime="detached").remote().ping.remote())

@ray.remote(num_cpus=1, max_retries=0)
def until_told():
    import os, time
    open(os.path.expanduser("~/started"), "w").close()
    while not os.path.exists(os.path.expanduser("~/told")):
        time.sleep(0.1)

group = placement_group([{"CPU": 1}])
ray.get(group.ready())
too_large = placement_group([{"CPU": 64}])
never = too_large.ready()
for _ in range(2):
    ray.get(until_told.options(scheduling_strategy=InGroup(group)).remote())
open("finished", "w").close()
"""


def test_a_drain_waits_for_a_placement_group_and_ends_an_actor_by_a_deadline(tmp_path):
    with (
        RaySshCluster.network() as network,
        RaySshCluster(tmp_path, network, min_workers=2) as cluster,
    ):
        small, large = cluster.worker_hosts
        cluster.wait_for_workers(2)
        (tmp_path / "job.py").write_text(START)
        with cluster.background("submit", tmp_path / "job.py") as job:
            wait_for("the task", (small.home / "started").exists)
            (group,) = wait_for("the pending group", lambda: cluster.status()["demand"])
            assert group["kind"] == "group"
            assert cluster.json("pause")["pause"]["until"] is None

            nodes = {node["ip"]: node for node in cluster.joined_workers()}
            asked = cluster.run("drain", nodes[small.ip]["ray_node_ids"][0], stdin="y\n")
            assert "once its work has ended" in " ".join(asked.stdout.split())
            cluster.run("resume")
            before = raylets(small)
            (small.home / "told").touch()
            assert job.wait() == 0
        assert (cluster.head.home / "finished").exists()
        wait_for("the first drain", lambda: not set(before) & set(raylets(small)))

        wait_for("a survey", lambda: "Stays" in cluster.run("why").stdout, interval=0.5)
        before = raylets(large)
        asked = cluster.run("drain", large.ip, "--deadline", "1s", "-y")
        assert "runs actor Stays 'stays'" in " ".join(asked.stderr.split())
        wait_for("the second drain", lambda: not set(before) & set(raylets(large)))
        cluster.wait_for_workers(2)
