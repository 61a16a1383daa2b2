"""A cluster of test hosts with the stand-in for Ray, saved as a sample or brought back from one."""

import base64
import hashlib
import json
import shlex
import subprocess
from pathlib import Path

from support.cluster import Cluster
from support.hosts import USER
from support.program import autoscaler
from support.ssh_cluster import install_stand_ins, ray_starts, raylets

AUTH = {"ssh_user": USER, "ssh_private_key": "~/.ssh/upgrade.pem"}
# A host whose home has this file has been set up since it was started or restored.
SETUP_MARK = "was-set-up"
HEAD_CONFIG = "ray_bootstrap_config.yaml"


def _write_key(path):
    """Always the same P-256 key, because the launch hash in the tags covers the key's text."""
    secret = hashlib.sha256(b"logs in to test hosts only").digest()
    der = bytes.fromhex("30310201010420") + secret + bytes.fromhex("a00a06082a8648ce3d030107")
    path.parent.mkdir(exist_ok=True)
    path.touch(0o600)
    label = "EC PRIVATE KEY-----"
    path.write_text(f"-----BEGIN {label}\n{base64.b64encode(der).decode()}\n-----END {label}\n")


class SshSite(Cluster):
    """The first host that is booted is the head."""

    def __init__(self, folder, config, network, env=None):
        super().__init__(folder, config, {"RAY_TMPDIR": str(folder), **(env or {})})
        self.network = network
        self.hosts = {}
        # The resources of each actor that was submitted and not cancelled, by job.
        self.actors = {}
        self._variables = {}
        self._key = Path(AUTH["ssh_private_key"]).expanduser()
        _write_key(self._key)

    @property
    def head(self):
        return next(iter(self.hosts.values()))

    @property
    def head_state_dir(self):
        return self.head.home / ".local/state/autoscaler" / self.config["cluster_name"]

    @property
    def host_table(self):
        return self.head.disk / "ray" / f"cluster-{self.config['cluster_name']}.state"

    @property
    def gcs_address(self):
        return f"{self.head.ip}:6379"

    def boot(self, ip, **variables):
        """`variables` are those by which the stand-in learns the host's size."""
        host = install_stand_ins(self.network.start(ip))
        host.power_off()
        # The daemon has pinned the key of each host that it has logged in to.
        (host.disk / "etc/host_key.pub").unlink()
        _write_key(host.disk / "etc/host_key")
        host.power_on()
        host.authorize(subprocess.check_output(["ssh-keygen", "-yf", self._key], text=True))
        host.export(**variables)
        self.hosts[ip], self._variables[ip] = host, variables
        return host

    def log_in(self, host, command):
        options = ["-Fnone", "-oStrictHostKeyChecking=no", "-oUserKnownHostsFile=/dev/null", "-q"]
        shell = shlex.join(["bash", "-ic", command])
        ssh = ["ssh", *options, "-i", self._key, f"{USER}@{host.ip}", shell]
        subprocess.run(ssh, stdin=subprocess.DEVNULL, check=True)

    def gcs(self, command, *args):
        done = autoscaler("sandbox", command, "--address", self.gcs_address, *args)
        return json.loads(done.stdout) if "--json" in args else None

    def start_actor(self, resources):
        flags = ["--actors=1", "--resources", json.dumps(resources), "--json"]
        job = self.gcs("submit", *flags)["job"]
        self.actors[job] = resources
        return job

    def end_actor(self, job):
        self.gcs("cancel", "--job", job)
        del self.actors[job]

    def log(self):
        return "".join(log.read_text() for log in self.head_state_dir.glob("*.log"))

    def save_as(self, sample):
        """Kills the daemon, and keeps what it has left."""
        pids = self.head.pids(r"autoscaler\S* (supervise|daemon) ")
        self.head.run(f"kill -KILL {' '.join(map(str, pids))}")
        sample.write("cluster.yaml", self.config)
        sample.write("why.json", self.json("why"))
        sample.write("actors.json", list(self.actors.values()))
        hosts = {
            ip: {
                "variables": self._variables[ip],
                "ray_start": ray_starts(host)[-1] if host.is_on and raylets(host) else None,
            }
            for ip, host in self.hosts.items()
        }
        sample.write("hosts.json", hosts)
        sample.save("state", self.head_state_dir)
        sample.save(HEAD_CONFIG, self.head.home / HEAD_CONFIG)
        if self.host_table.exists():
            sample.save("host-table.json", self.host_table)

    def restore(self, sample, only=None):
        """Boots the sample's hosts, with Ray, its work and our files, but with no daemon."""
        for ip, recorded in sample.read("hosts.json").items():
            if only is not None and ip not in only:
                continue
            host = self.boot(ip, **recorded["variables"])
            if start := recorded["ray_start"]:
                variables = [f"{name}={value}" for name, value in start["env"].items()]
                self.log_in(host, shlex.join(["env", *variables, "ray", *start["words"]]))
                (host.home / "ray.calls").unlink()
        for resources in sample.read("actors.json"):
            self.start_actor(resources)
        sample.restore_state(self.head_state_dir, self.gcs_address)
        sample.restore(HEAD_CONFIG, self.head.home / HEAD_CONFIG)
        _write_key(self.head.home / "ray_bootstrap_key.pem")
        if (sample.folder / "host-table.json").exists():
            sample.restore("host-table.json", self.host_table)
