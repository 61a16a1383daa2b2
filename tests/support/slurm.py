"""A Slurm site: real munged, slurmctld and slurmd, and two ordinary users.

The test's own namespace is the login node. Each compute node has its own network, processes and
/tmp, and all share /srv, which is a mount that only the sealed namespace sees.
"""

import os
import socket
import subprocess
from pathlib import Path

from support.cluster import Cluster
from support.hosts import GATEWAY, Hosts
from support.paths import AUTOSCALER, RAY_VERSION, ray_bin
from support.program import wait_for
from support.ray_cluster import RAY_SETTINGS

SHARED = Path("/srv")
SLURM = SHARED / "slurm"
USERS = {"alice": 4001, "bob": 4002}
OLD_RAY = "2.39.0"

_CONFIG = f"""
ClusterName=test
SlurmctldHost={socket.gethostname().partition(".")[0]}({GATEWAY})
SlurmUser=root
AuthInfo=socket={SLURM}/munge.sock
StateSaveLocation={SLURM}/state
SlurmdSpoolDir={SLURM}/spool-%n
SlurmctldPidFile={SLURM}/slurmctld.pid
SlurmdPidFile={SLURM}/%n.pid
SlurmctldLogFile={SLURM}/slurmctld.log
SlurmdLogFile={SLURM}/%n.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
MessageTimeout=5
ReturnToService=2
DefMemPerCPU=500
GresTypes=gpu
NodeName=host1 NodeAddr=10.99.0.2 CPUs=8 RealMemory=8000
NodeName=host2 NodeAddr=10.99.0.3 CPUs=4 RealMemory=4000 Gres=gpu:2
PartitionName=main Nodes=host1 Default=YES
PartitionName=other Nodes=host2 MaxTime=60 PriorityTier=2
PartitionName=spare Nodes=host2 PriorityTier=1 GraceTime=200
"""


def _run(*command, **options):
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def _bind(source, target):
    if source.is_dir():
        target.mkdir(parents=True)
    elif not target.exists():
        target.touch()
    _run("mount", "--bind", source, target)


def _install_ray(version):
    """The users may not be able to enter the folder that Ray was installed in."""
    prefix = SHARED / f"ray-{version}"
    _bind(ray_bin(version).parent, prefix / "env")
    (prefix / "bin").mkdir()
    for name, script in (("python", ""), ("ray", prefix / "env/bin/ray")):
        program = prefix / "bin" / name
        program.write_text(f'#!/bin/sh\nexec {prefix}/env/bin/python {script} "$@"\n')
        program.chmod(0o755)


def load_ray(version=RAY_VERSION):
    """A setup command that does what `module load` would."""
    return f"export PATH={SHARED}/ray-{version}/bin:$PATH"


class Site:
    def __init__(self):
        self.env = {**os.environ, "SLURM_CONF": str(SLURM / "slurm.conf")}
        self.env["PATH"] = "/usr/sbin:/usr/bin:/bin"
        self._network = Hosts()

    def __enter__(self):
        _run("mount", "-t", "tmpfs", "-o", "mode=755", "shared", SHARED)
        SLURM.mkdir()
        _bind(AUTOSCALER, SHARED / "autoscaler")
        for version in (RAY_VERSION, OLD_RAY):
            _install_ray(version)
        (SLURM / "slurm.conf").write_text(_CONFIG)
        (SLURM / "gres.conf").write_text(
            "NodeName=host2 Name=gpu File=/dev/null\nNodeName=host2 Name=gpu File=/dev/zero\n"
        )
        self._network.__enter__()
        self.hosts = [self._network.start(), self._network.start()]
        self._add_users()
        _run("mungekey", f"--keyfile={SLURM}/munge.key", env=self.env)
        files = [f"--{kind}-file={SLURM}/munge.{kind}" for kind in ("key", "log", "pid", "seed")]
        _run("munged", "--force", f"--socket={SLURM}/munge.sock", *files, env=self.env)
        self.start_controller()
        for host in self.hosts:
            self.start_slurmd(host)
        wait_for("two idle nodes", lambda: set(self.admin("sinfo", "-ho%t").split()) == {"idle"})
        return self

    def __exit__(self, *error):
        self.stop_controller()
        self._network.__exit__(*error)

    def _add_users(self):
        entries = ""
        for name, number in USERS.items():
            home = SHARED / name
            home.mkdir(mode=0o700)
            # Without it, Ray looks for a metadata service.
            (home / "ray_bootstrap_config.yaml").write_text("{}")
            os.chown(home, number, number)
            entries += f"{name}:*:{number}:{number}::{home}:/bin/bash\n"
        (SHARED / "passwd").write_text(Path("/etc/passwd").read_text() + entries)
        _bind(SHARED / "passwd", Path("/etc/passwd"))
        for host in self.hosts:
            with open(host.disk / "etc/passwd", "a") as passwd:
                passwd.write(entries)

    def start_slurmd(self, host):
        host.run(f"SLURM_CONF={self.env['SLURM_CONF']} /usr/sbin/slurmd >/dev/null")

    def start_controller(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._controller = subprocess.Popen(["slurmctld", "-D"], env=self.env, **quiet)
        ping = ["scontrol", "ping"]
        wait_for(
            "slurmctld",
            lambda: (
                b"UP" in subprocess.run(ping, env=self.env, capture_output=True, check=False).stdout
            ),
        )

    def stop_controller(self):
        self._controller.terminate()
        self._controller.wait()

    def admin(self, *command):
        return _run(*command, env=self.env, cwd="/")

    def jobs(self, *filters):
        """The states of the jobs that have not ended, by id."""
        return dict(
            line.split() for line in self.admin("squeue", "-ho", "%i %T", *filters).splitlines()
        )

    def occupy(self, partition, cpus):
        """Submits another user's job, and gives its id."""
        options = [f"-p{partition}", f"-c{cpus}", "--time=30", "--output=/dev/null"]
        return self.admin(
            "sbatch", "--parsable", "--uid=bob", *options, "--wrap=sleep 1800"
        ).strip()

    def cancel_everything(self):
        for user in USERS:
            self.admin("scancel", f"--user={user}")
        wait_for("an empty queue", lambda: not self.jobs())


def job_type(options=None, **keys):
    return {"node_config": options or {}, **keys}


class SlurmCluster(Cluster):
    """Its commands run as an ordinary user, who has no `ray` until the setup commands have run."""

    def __init__(self, site, name, *, user="alice", provider=None, settings=None, **worker_types):
        config = {
            "cluster_name": name,
            "provider": {
                "type": "slurm",
                "dashboard": False,
                "poll_interval_s": 2,
                **(provider or {}),
            },
            "max_workers": 10,
            "idle_timeout_minutes": 0.02,
            "setup_commands": [load_ray()],
            "head_node_type": "head",
            "available_node_types": {"head": job_type(resources={"CPU": 0}), **worker_types},
            **(settings or {}),
        }
        self.home = SHARED / user
        self.folder = self.home / name
        super().__init__(self.folder, config)
        os.chown(self.folder, USERS[user], USERS[user])
        state = self.env["AUTOSCALER_STATE_DIR"]
        self.env = {
            **site.env,
            **RAY_SETTINGS,
            "HOME": str(self.home),
            "AUTOSCALER_STATE_DIR": state,
        }
        del self.env["RAY_TMPDIR"]
        self.as_user = {
            "user": USERS[user],
            "group": USERS[user],
            "extra_groups": [],
            "cwd": self.folder,
        }

    def run(self, command, *args, **options):
        return super().run(command, *args, program=SHARED / "autoscaler", **self.as_user, **options)

    def log(self):
        logs = sorted(self.state_dir.glob("jobs/*.log"))
        return super().log() + "".join(f"\n{log.name}:\n{log.read_text()[-1500:]}" for log in logs)

    def script(self, source):
        path = self.folder / "driver.py"
        path.write_text(f"import json, os, ray, time\nray.init()\n{source}")
        return path

    def hold(self, **resources):
        """Starts an actor that stays, and may restart."""
        self.run(
            "submit",
            self.script(
                "class Holder: pass\n"
                f"actor = ray.remote(max_restarts=-1, **{resources})(Holder)\n"
                "actor.options(lifetime='detached').remote()"
            ),
        )

    def nodes(self, state):
        nodes = self.status()["nodes"]
        return [node for node in nodes if node["kind"] == "worker" and node["state"] == state]

    def wait_for_nodes(self, count, state="running", excluding=()):
        """Until the daemon shows exactly `count` such workers. Gives their job ids."""

        def ids():
            found = {node["instance_id"] for node in self.nodes(state)}
            return len(found) == count and found.isdisjoint(excluding) and [sorted(found)]

        return wait_for(f"{count} {state} workers", ids, interval=1)[0]

    def wait_for_text(self, command, text):
        """Until the command prints the text, wherever its lines break. Gives its output."""

        def printed():
            words = " ".join(self.run(command).stdout.split())
            return text in words and words

        return wait_for(f"`{command}` to say {text!r}", printed, interval=1)
