"""The history of real work, and its replay."""

import json

import pytest
from support.cluster import cluster_config, node_type
from support.ray_cluster import PROCESS, RayCluster
from support.replay import history_of, replay, wait_until_recorded


def test_tasks_an_actor_and_a_group_replay_at_about_their_bill(tmp_path):
    cpu = node_type({"CPU": 4}, price_per_hour=3600, max_workers=1)
    config = cluster_config(PROCESS, settings={"idle_timeout_minutes": 0.1}, cpu=cpu)
    with RayCluster(tmp_path, config) as cluster:
        driver = cluster.driver()
        driver.run("""
@ray.remote(num_cpus=0.5, max_restarts=-1)
class Cache:
    pass
cache = Cache.remote()
group = ray.util.placement_group([{"CPU": 1}, {"CPU": 0.5}], strategy="STRICT_PACK")
nap = ray.remote(lambda: time.sleep(2))
ray.get([nap.remote() for _ in range(8)])
""")
        wait_until_recorded(cluster, "restartable_actor")
        driver.run("ray.kill(cache); ray.util.remove_placement_group(group); ray.shutdown()")
        cluster.wait_for_workers(0)

    lines = [json.loads(line) for line in history_of(cluster).splitlines()]
    kinds = [kind for line in lines for kind in line.get("kinds", {}).values()]
    one, half = ({"resources": {"CPU": cpus}} for cpus in (1, 0.5))
    assert {"type": "task", "shapes": [one]} in kinds
    assert {"type": "restartable_actor", "shapes": [half]} in kinds
    assert {"type": "group", "shapes": [one, half], "strategy": "STRICT_PACK"} in kinds
    report = replay(cluster)
    recorded, replayed = report["recorded"]["cost"], report["results"][0]["cost"]
    print("recorded", recorded, "replayed", replayed)
    assert replayed == pytest.approx(recorded, rel=0.3)
