"""From `up` to `down`, with a test host running real Ray behind each of moto's instances."""

import re
import subprocess
import threading
from pathlib import Path

from aws.moto_cloud import REGION, machines, refusal, states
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


class Datacentre:
    """Boots and halts hosts as instances come and go. It has no spot machines to sell."""

    def __init__(self, proxy, network, cluster_name):
        self.hosts = {}
        self._network = network
        self._cluster_name = cluster_name
        self._lock = threading.Lock()
        proxy.rules |= {"RunInstances": self._run, "TerminateInstances": self._terminate}

    def _run(self, call):
        if "InstanceMarketOptions.MarketType" in call.parameters:
            return refusal("InsufficientInstanceCapacity", 500)
        key = Path.home() / f".ssh/{call.parameters['KeyName']}.pem"
        public_key = subprocess.check_output(["ssh-keygen", "-y", "-f", key], text=True)
        with self._lock:
            reply = call.forward()
            for id_, machine in machines(self._cluster_name).items():
                if id_ not in self.hosts:
                    addresses = machine["PrivateIpAddress"], machine["PublicIpAddress"]
                    self.hosts[id_] = self._network.start(*addresses)
                    self.hosts[id_].authorize(public_key)
        return reply

    def _terminate(self, call):
        with self._lock:
            for id_, host in self.hosts.items():
                if id_ in call.parameters.values() and host.is_on:
                    host.power_off()
        return call.forward()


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
