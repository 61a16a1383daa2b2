"""A head that this machine reaches only through a proxy that takes an instance id."""

import shlex
import subprocess

from aws.datacentre import Datacentre
from aws.provider import cluster_file
from support.cluster import Cluster
from support.hosts import GATEWAY, USER, Hosts
from support.program import wait_for
from support.ssh_cluster import install_stand_ins


def test_ssh_and_rsync_go_by_the_instance_id(proxy, tmp_path):
    environment = {
        "AWS_ENDPOINT_URL": f"http://{GATEWAY}:{proxy.port}",
        "AWS_ACCESS_KEY_ID": "head",
        "AWS_SECRET_ACCESS_KEY": "head",
    }
    with Hosts(environment=environment) as network:
        # Only the bastion knows the head's id as a name, and nobody knows the worker's.
        bastion = network.start()
        jump = ["ssh", "-i", str(network.key), "-oStrictHostKeyChecking=no", "-oLogLevel=ERROR"]
        jump += ["-oUserKnownHostsFile=/dev/null", "-W", "%h:%p", bastion.ip]
        config = cluster_file(listing_lag_s=1) | {
            "auth": {
                "ssh_user": USER,
                "ssh_proxy_command": shlex.join(jump),
                "ssh_proxy_use_node_id": True,
            },
            "setup_commands": [],
            "head_setup_commands": [],
            "head_start_ray_commands": ["ray start --head --port=6379"],
            "worker_start_ray_commands": ["ray start --address=$RAY_HEAD_IP:6379"],
        }
        config["available_node_types"]["worker"]["min_workers"] = 1

        def install(host):
            install_stand_ins(host)
            if len(datacentre.hosts) > 1:
                return
            (head_id,) = datacentre.hosts
            bastion.run(f"echo {host.ip} {head_id} >>/etc/hosts")
            # The address that `up` would otherwise use.
            subprocess.run(["ip", "route", "delete", host.addresses[1]], check=True)
            bastion.run(f"ip route delete {host.addresses[1]}")

        datacentre = Datacentre(proxy, network, config["cluster_name"], install)
        cluster = Cluster(tmp_path, config)
        try:
            said = cluster.run("up", "-y").stderr
            head_id, head = next(iter(datacentre.hosts.items()))
            assert f"Logging in to the head at {head_id}" in said
            assert cluster.run("exec", "echo ${SSH_CLIENT%% *}").stdout == f"{bastion.ip}\n"
            cluster.run("rsync-up", cluster.path, "~/copied")
            assert (head.home / "copied").read_text() == cluster.path.read_text()
            wait_for("the worker", cluster.joined_workers)
        finally:
            cluster.run("down", "-y")
