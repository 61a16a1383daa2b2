"""Clusters of the `local` provider on the test hosts."""

import json
import shutil
import subprocess
from pathlib import Path

from support.cluster import Cluster
from support.hosts import USER, Hosts
from support.paths import AUTOSCALER, ray_bin
from support.program import wait_for
from support.ray_cluster import RAY_SETTINGS

STAND_INS = Path(__file__).with_name("stand_ins")


def install_stand_ins(host):
    """Gives a host a `ray` that starts at once, a `docker` and a `python`."""
    for source in STAND_INS.glob("*.py"):
        shutil.copy(source, host.home / "bin" / source.stem)
        (host.home / "bin" / source.stem).chmod(0o755)
    shutil.copy(AUTOSCALER, host.home / "bin" / "sandbox-program")
    (host.home / "bin" / "python").symlink_to("/usr/bin/python3")
    return host


def recorded_calls(host, program):
    path = host.home / f"{program}.calls"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def ray_starts(host):
    return [call for call in recorded_calls(host, "ray") if call["words"][0] == "start"]


def raylets(host):
    return host.pids(r"^(\S*/)?raylet ")


def monitors(host):
    return host.pids(r"autoscaler/(_private|v2)/monitor\.py")


def daemons(host):
    return host.pids(r"autoscaler\S* daemon ")


def lines_of(path):
    return path.read_text().splitlines() if path.exists() else []


def start_coordinator(network, hosts):
    """Runs Ray's coordinator. Gives its address, and a function that lists the hosts in use."""
    server = network.start()
    ips = ",".join(host.ip for host in hosts)
    module = f"{ray_bin()}/python -m ray.autoscaler.local.coordinator_server"
    server.run(f"{module} --ips {ips} --host {server.ip} --port 1234 >log 2>&1 &")
    wait_for("the coordinator", lambda: ":1234" in server.run("ss -ltn"))

    def in_use():
        table = json.loads((server.disk / "coordinator.state").read_text())
        return {ip for ip, host in table.items() if host["state"] == "running"}

    return f"{server.ip}:1234", in_use


class SshCluster(Cluster):
    """The first host is the head. The keywords are top-level keys of the cluster file."""

    def __init__(self, folder, network, hosts, **keys):
        self.head, *self.worker_hosts = hosts
        config = {
            "cluster_name": "test",
            "provider": {
                "type": "local",
                "head_ip": self.head.ip,
                "worker_ips": [host.ip for host in self.worker_hosts],
            },
            "auth": {"ssh_user": USER, "ssh_private_key": str(network.key)},
            **keys,
        }
        super().__init__(folder, config, {"RAY_TMPDIR": str(folder)})

    def change(self, **keys):
        self.config.update(keys)
        self.save()

    def log(self):
        logs = self.head.home.glob(".local/state/autoscaler/*/**/*.log")
        return "".join(f"==> {log.name}\n{log.read_text()}" for log in logs)

    def failures(self):
        return "\n".join(failure["message"] for failure in self.status()["failures"])

    def joined_ips(self):
        return {worker["ip"] for worker in self.joined_workers()}


class RaySshCluster(SshCluster):
    """Three hosts with real Ray, and a file that Ray's own launcher takes too."""

    def __init__(self, folder, network, **keys):
        small = "--object-store-memory=100000000"
        head = f"ray start --head --port=6379 --num-cpus=0 --include-dashboard=false {small}"
        hosts = [network.start() for _ in range(3)]
        for cpus, host in enumerate(hosts):
            host.export(HOST_CPUS=cpus)
        super().__init__(
            folder,
            network,
            hosts,
            head_start_ray_commands=[
                "ray stop",
                f"ulimit -c 0; {head} --autoscaling-config=~/ray_bootstrap_config.yaml",
            ],
            worker_start_ray_commands=[
                "ray stop",
                f"ray start --address=$RAY_HEAD_IP:6379 --num-cpus=$HOST_CPUS {small}",
            ],
            **keys,
        )

    @staticmethod
    def network():
        return Hosts(path=[ray_bin()], environment=RAY_SETTINGS)

    def stock(self, command, *args, **variables):
        """Runs a command of Ray's own launcher, and gives its output."""
        done = subprocess.run(
            [ray_bin() / "ray", command, self.path, *args],
            env={**self.env, "TMPDIR": self.env["RAY_TMPDIR"], **variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def stock_up(self, *args):
        """With Ray's first autoscaler: the second never learns of a head set up from elsewhere."""
        self.stock("up", "-y", *args, RAY_UP_enable_autoscaler_v2="0")
