"""From `up` to `down`, with a test host running real Ray behind each of moto's instances."""

import re

from aws.datacentre import Datacentre
from aws.moto_cloud import REGION, states
from aws.provider import cluster_file
from support.cluster import Cluster
from support.hosts import GATEWAY, USER, Hosts
from support.paths import ray_bin
from support.ray_cluster import RAY_SETTINGS

SMALL = "--object-store-memory=100000000"
JOB = """
import socket, ray
ray.init("auto")
print("ran on", ray.get(ray.remote(num_cpus=2)(lambda: socket.gethostname()).remote()))
"""


def test_real_ray_scales_up_past_a_sold_out_type_and_down(proxy, tmp_path):
    config = cluster_file(availability_zone=f"{REGION}a,{REGION}b", listing_lag_s=5) | {
        "auth": {"ssh_user": USER},
        "idle_timeout_minutes": 0.02,
        "setup_commands": [],
        "head_setup_commands": [],
        "head_start_ray_commands": [
            f"ray start --head --port=6379 --include-dashboard=false {SMALL} "
            "--autoscaling-config=~/ray_bootstrap_config.yaml"
        ],
        "worker_start_ray_commands": [f"ray start --address=$RAY_HEAD_IP:6379 {SMALL}"],
    }
    types = config["available_node_types"]
    types["head"]["resources"] = {"CPU": 0}
    spot = types["worker"]["node_config"] | {"InstanceMarketOptions": {"MarketType": "spot"}}
    types["spot"] = {"resources": {}, "node_config": spot}
    types["worker"]["price_per_hour"] = 1
    # No UserData starts Ray, so the workers must be set up all the same.
    config["provider"]["disable_node_updaters"] = True
    name = config["cluster_name"]
    environment = RAY_SETTINGS | {
        "AWS_ENDPOINT_URL": f"http://{GATEWAY}:{proxy.port}",
        "AWS_ACCESS_KEY_ID": "head",
        "AWS_SECRET_ACCESS_KEY": "head",
    }
    (tmp_path / "job.py").write_text(JOB)

    with Hosts(path=[ray_bin()], environment=environment) as network:
        datacentre = Datacentre(proxy, network, name)
        with Cluster(tmp_path, config) as cluster:
            [head] = datacentre.hosts.values()
            assert "ran on host2" in cluster.run("submit", tmp_path / "job.py", timeout=240).stdout
            cluster.wait_for_workers(0)
            assert states(name) == ["running", "terminated"]
            log = (head.home / f".local/state/autoscaler/{name}/daemon.log").read_text()
            assert len(set(re.findall(r"(subnet-\w+): RunInstances: Insufficient", log))) == 2
            assert cluster.up()["steps"] == []
        assert states(name) == ["terminated"] * 2
    head_launch, *worker_launches = proxy.sent("RunInstances")
    assert head_launch["IamInstanceProfile.Arn"].endswith("/ray-autoscaler-v1")
    assert not any("IamInstanceProfile.Arn" in launch for launch in worker_launches)
