"""Machines to log in to: each has a real sshd, and its own network, processes, home and /tmp.

They hang on a bridge inside the sealed network and have no route anywhere else.
"""

import os
import re
import shlex
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from support.program import wait_for

# The address at which hosts reach a server that a test started.
GATEWAY = "10.99.0.1"
USER = "root"
HOME = "/tmp/home"

_BRIDGE = "hosts"
# A login drops these. Without them Ray and cloud SDKs look for a metadata service.
_SEALED_VARIABLES = [
    "AWS_EC2_METADATA_DISABLED",
    "RAY_USAGE_STATS_ENABLED",
    "TPU_ACCELERATOR_TYPE",
    "TPU_NAME",
    "TPU_TOPOLOGY",
    "TPU_WORKER_ID",
]

_BOOT = """
set -e
mount --rbind "$1" /tmp
mount -t tmpfs run /run
mount -t tmpfs shm /dev/shm
mkdir /run/sshd
mkdir -p /tmp/cron/crontabs
mount --bind /tmp/cron /var/spool/cron
# This machine's own cron jobs are not the host's.
mount -t tmpfs jobs /etc/cron.d
mount --bind /dev/null /etc/crontab
for file in passwd hosts profile; do mount --bind /tmp/etc/$file /etc/$file; done
hostname "$2"
ip link set lo up
/usr/sbin/sshd -D -f /tmp/etc/sshd_config -E /tmp/sshd.log &
echo booted
# As process 1 this shell reaps orphans. It ends when the test closes its input.
read -r _
"""


def _run(*command):
    subprocess.run([str(word) for word in command], check=True)


def _make_key(path):
    _run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path)


class Host:
    """One machine. `disk` is its /tmp and `home` its user's home, as the test sees them."""

    def __init__(self, network, name, addresses):
        cache = Path(os.environ["AUTOSCALER_CACHE_DIR"]).resolve()
        assert not cache.is_relative_to("/tmp"), "hosts cannot see /tmp: move AUTOSCALER_CACHE_DIR"
        self.name = name
        self.addresses = addresses
        self.ip = addresses[0]
        self.ssh_port = 22
        self.disk = network.folder / name
        self.home = self.disk / "home"
        self._network = network
        self._machine = None
        self._install()

    def _install(self):
        etc = self.disk / "etc"
        for folder in (etc, self.home / ".ssh", self.home / "bin"):
            folder.mkdir(parents=True)
        self.disk.chmod(0o1777)
        self.replace_host_key()
        self.authorize(self._network.key.with_suffix(".pub").read_text())
        (etc / "passwd").write_text(
            f"{USER}:*:0:0::{HOME}:/bin/bash\nsshd:*:100:65534::/run/sshd:/bin/false\n"
        )
        (etc / "hosts").write_text(f"127.0.0.1 localhost\n{self.ip} {self.name}\n")
        (etc / "profile").write_text("")
        variables = " ".join(f"{name}={os.environ[name]}" for name in _SEALED_VARIABLES)
        (etc / "sshd_config").write_text(
            "HostKey /tmp/etc/host_key\nPidFile none\nStrictModes no\nPasswordAuthentication no\n"
            f"KexAlgorithms curve25519-sha256\nSetEnv {variables}\n"
        )
        (self.home / "ray_bootstrap_config.yaml").write_text("{}")
        # As on a real machine, only an interactive shell gets past the first line.
        (self.home / ".bashrc").write_text("[[ $- == *i* ]] || return 0\n")
        path = ":".join([f"{HOME}/bin", *map(str, self._network.path), "/usr/sbin:/usr/bin:/bin"])
        self.export(PATH=path, **self._network.environment)

    def export(self, **variables):
        """Sets variables for the user's login shells."""
        with open(self.home / ".bashrc", "a") as bashrc:
            for name, value in variables.items():
                bashrc.write(f"export {name}={shlex.quote(str(value))}\n")

    def authorize(self, public_key):
        with open(self.home / ".ssh" / "authorized_keys", "a") as keys:
            keys.write(public_key.strip() + "\n")

    def replace_host_key(self):
        """As a new installation would. Call it while the host is off."""
        for old in (self.disk / "etc").glob("host_key*"):
            old.unlink()
        _make_key(self.disk / "etc" / "host_key")

    def move_sshd(self, port):
        """Reboots, and then listens on this port alone."""
        self.power_off()
        with open(self.disk / "etc" / "sshd_config", "a") as config:
            config.write(f"Port {port}\n")
        self.ssh_port = port
        self.power_on()

    @property
    def is_on(self):
        return self._machine is not None

    def power_on(self):
        namespaces = ["--net", "--mount", "--uts", "--pid", "--mount-proc", "--fork"]
        self._machine = subprocess.Popen(
            [
                "unshare",
                *namespaces,
                "--kill-child",
                "bash",
                "-c",
                _BOOT,
                "-",
                self.disk,
                self.name,
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._machine.stdout.readline() == b"booted\n"
        pid = self._machine.pid
        # The same hardware address each time, or the others would remember a stale one.
        mac = "02:00:" + socket.inet_aton(self.ip).hex(":")
        peer = ["peer", "name", "eth0", "address", mac, "netns", pid]
        _run("ip", "link", "add", self._cable, "up", "master", _BRIDGE, "type", "veth", *peer)
        self._ip("link", "set", "eth0", "up")
        for address in self.addresses:
            self._ip("address", "add", f"{address}/32", "dev", "eth0")
        self.add_routes(self._network.addresses)
        wait_for(f"sshd on {self.name}", self._answers)

    def power_off(self):
        """Ends every process at once. The disk stays."""
        self._machine.communicate()
        # The kernel removes it too, but in its own time.
        subprocess.run(["ip", "link", "delete", self._cable], capture_output=True, check=False)
        # A caller then hears "no route to host" sooner than it would time out.
        _run("ip", "neighbour", "flush", "to", self.ip)
        self._machine = None

    def add_routes(self, addresses):
        for address in set(addresses) - set(self.addresses):
            self._ip("route", "replace", f"{address}/32", "dev", "eth0")

    def run(self, command):
        """The output of a shell command, run as from the console."""
        pid = self._machine.pid
        enter = [
            "nsenter",
            "-t",
            str(pid),
            "-n",
            "-m",
            "-u",
            f"--pid=/proc/{pid}/ns/pid_for_children",
        ]
        return subprocess.run(
            [*enter, "env", "-C", HOME, f"HOME={HOME}", "bash", "-c", command],
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        ).stdout

    def pids(self, pattern):
        """The processes whose command line matches a regular expression."""
        table = [line.split(maxsplit=1) for line in self.run("ps -eww -o pid=,args=").splitlines()]
        return [int(pid) for pid, command in table if re.search(pattern, command)]

    @property
    def _cable(self):
        return f"to{self._machine.pid}"

    def _ip(self, *arguments):
        _run("nsenter", "-t", self._machine.pid, "-n", "ip", *arguments)

    def _answers(self):
        with socket.socket() as connection:
            return connection.connect_ex((self.ip, self.ssh_port)) == 0


class Hosts:
    """A network of hosts, as a context manager. `key` is a private key that logs in to them all.

    `path` lists folders for the PATH of their login shells, such as `ray_bin()`, and `environment`
    holds further variables. A host cannot see the test's /tmp.
    """

    def __init__(self, path=(), environment=None):
        user_ids = int(Path("/proc/self/uid_map").read_text().split()[2])
        assert user_ids > 1, "sshd needs more than one user id: run the tests as root"
        self.path = path
        self.environment = environment or {}
        self.folder = Path(tempfile.mkdtemp(prefix="hosts-", dir=Path.home()))
        self.key = self.folder / "key"
        self.addresses = [GATEWAY]
        self.all = []

    def __enter__(self):
        _make_key(self.key)
        # Left alone, a bridge changes its hardware address as hosts come and go.
        _run("ip", "link", "add", _BRIDGE, "address", "02:00:00:00:00:01", "up", "type", "bridge")
        _run("ip", "address", "add", f"{GATEWAY}/32", "dev", _BRIDGE)
        return self

    def __exit__(self, *_):
        for host in self.all:
            if host.is_on:
                host.power_off()
        _run("ip", "link", "delete", _BRIDGE)
        shutil.rmtree(self.folder)

    def start(self, *addresses):
        """Boots a new host with these IPv4 addresses, or with one of its own."""
        number = len(self.all) + 1
        addresses = list(addresses) or [f"10.99.0.{number + 1}"]
        self.addresses += addresses
        for address in addresses:
            _run("ip", "route", "replace", f"{address}/32", "dev", _BRIDGE)
        for other in self.all:
            if other.is_on:
                other.add_routes(addresses)
        host = Host(self, f"host{number}", addresses)
        self.all.append(host)
        host.power_on()
        return host
