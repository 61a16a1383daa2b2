"""The guide "Switch a cluster", followed on a cluster that Ray's own launcher started."""

import json
import shutil

from support.hosts import HOME, Hosts
from support.manual import DOCS, Reader, steps_in
from support.paths import ray_bin
from support.program import wait_for
from support.ray_cluster import RAY_SETTINGS
from support.ssh_cluster import monitors, raylets

SMALL_RAY = {**RAY_SETTINGS, "RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES": "100000000"}
# With Ray's first autoscaler: the second never learns of a head set up from elsewhere.
RAY_UP = "RAY_UP_enable_autoscaler_v2=0 TMPDIR=$RAY_TMPDIR {ray} up -y cluster.yaml"


def test_switch_a_cluster(tmp_path):
    cluster_file, *commands = steps_in((DOCS / "guides/switch-a-cluster.md").read_text())
    reader = Reader(tmp_path, {"RAY_TMPDIR": str(tmp_path)})
    with Hosts(path=[ray_bin()], environment=SMALL_RAY) as network:
        head, worker = network.start("10.0.0.1"), network.start("10.0.0.2")
        for host in network.all:
            with open(host.disk / "etc/passwd", "a") as passwd:
                passwd.write(f"ubuntu:*:0:0::{HOME}:/bin/bash\n")
        shutil.copy(network.key, tmp_path / "lab.pem")

        def is_worker_set_up():
            table = head.disk / "ray/cluster-lab.state"
            hosts = json.loads((table.exists() and table.read_text()) or "{}")
            return hosts.get(worker.ip, {"tags": {}})["tags"].get("ray-node-status") == "up-to-date"

        reader.take(cluster_file)
        status, output = reader.shell(RAY_UP.format(ray=ray_bin() / "ray"))
        assert status == 0, output
        wait_for("Ray's worker", is_worker_set_up)
        started_by_ray = raylets(head), raylets(worker)

        for command in commands:
            reader.take(command)
        assert not monitors(head)
        assert (raylets(head), raylets(worker)) == started_by_ray
