"""A cluster of listed hosts whose daemon is killed while it logs in to one to launch it."""

import json

from support.hosts import Hosts
from support.program import wait_for
from upgrade.ssh_site import AUTH, SETUP_MARK, SshSite

HEAD = "10.99.0.2"
# Runs, and is idle.
SMALL = "10.99.0.3"
# Was released, so only the state file knows its size, and only the host table that it is set up.
LARGE = "10.99.0.4"
# Has left the file, and is being drained of its work.
REMOVED = "10.99.0.5"
# Was off, and is in backoff.
OFF = "10.99.0.6"
# Is being launched, for work that no known host can run.
NEW = "10.99.0.7"


def record(sample):
    config = {
        "cluster_name": "test",
        "provider": {"type": "local", "head_ip": HEAD, "worker_ips": [SMALL, LARGE, REMOVED]},
        "auth": AUTH,
        "setup_commands": [f"touch {SETUP_MARK}"],
    }
    with Hosts() as network:
        run(sample, SshSite(sample.work_dir, config, network))


def run(sample, site):
    def edit(hosts, **keys):
        site.config["provider"]["worker_ips"] = hosts
        site.config.update(keys)
        site.save()
        site.up()

    def shown(host):
        return next((each for each in site.status()["node_types"] if each["name"] == host), {})

    for ip, cpus in {HEAD: 0, SMALL: 2, LARGE: 16, REMOVED: 4}.items():
        site.boot(ip, HOST_CPUS=cpus)
    site.boot(OFF).power_off()
    new = site.boot(NEW, HOST_RESOURCES=json.dumps({"fpga": 1}))
    site.up()
    site.wait_for_workers(3)

    on_small, _ = (site.start_actor({f"node:{ip}": 1}) for ip in (SMALL, REMOVED))
    edit([SMALL, LARGE, REMOVED], min_workers=0, idle_timeout_minutes=0.02)
    site.wait_for_workers(2)
    edit([SMALL, LARGE, OFF], idle_timeout_minutes=600)
    site.start_actor({"fpga": 1})
    wait_for("the backoff", lambda: shown(OFF).get("back_off") and shown(REMOVED)["draining"])
    site.end_actor(on_small)

    [sshd] = new.pids(r"^sshd: .*listener")
    new.run(f"kill -STOP {sshd}")
    edit([SMALL, LARGE, OFF, NEW])
    wait_for("the launch", lambda: shown(NEW).get("requested"))
    site.save_as(sample)
