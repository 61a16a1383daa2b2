"""What becomes of the workers when the head reboots. The hosts have real cron."""

from contextlib import contextmanager

import pytest
from aws.datacentre import Datacentre
from aws.moto_cloud import machines
from aws.provider import cluster_file
from support.cluster import Cluster
from support.hosts import GATEWAY, USER, Hosts
from support.program import wait_for
from support.ssh_cluster import install_stand_ins, lines_of

# Cron drops the variable that keeps everything here away from a metadata service.
OWN_LINES = "AWS_EC2_METADATA_DISABLED=true\n0 3 * * * echo 'the user'\\''s own' \\% job\n"


@contextmanager
def running_cluster(proxy, tmp_path, **keys):
    """Gives the cluster, and the hosts of its head and its two workers by instance id."""
    config = cluster_file(listing_lag_s=1) | {
        "auth": {"ssh_user": USER},
        "idle_timeout_minutes": 0.02,
        "initialization_commands": ["crontab ~/own-crontab"],
        "setup_commands": [],
        "head_setup_commands": [],
        "head_start_ray_commands": ["ray start --head --port=6379"],
        "worker_start_ray_commands": ["ray start --address=$RAY_HEAD_IP:6379"],
        **keys,
    }
    config["available_node_types"]["worker"]["min_workers"] = 2
    environment = {
        "AWS_ENDPOINT_URL": f"http://{GATEWAY}:{proxy.port}",
        "AWS_ACCESS_KEY_ID": "head",
        "AWS_SECRET_ACCESS_KEY": "head",
        "AWS_EC2_METADATA_DISABLED": "true",
    }

    def install(host):
        install_stand_ins(host)
        (host.home / "own-crontab").write_text(OWN_LINES)

    with Hosts(environment=environment) as network:
        datacentre = Datacentre(proxy, network, config["cluster_name"], install)
        with Cluster(tmp_path, config) as cluster:
            wait_for("two workers", lambda: len(cluster.joined_workers()) == 2)
            yield cluster, datacentre.hosts


def reboot(host):
    host.power_off()
    host.power_on()
    host.run("/usr/sbin/cron >/dev/null 2>&1")


def end_raylet(host):
    """As a real raylet does, a minute after its GCS has gone."""
    host.run(" ".join(["kill", "-KILL", *map(str, host.pids(r"^(\S*/)?raylet "))]))


@pytest.mark.parametrize("docker", [{}, {"container_name": "ray", "image": "example/ray:1"}])
def test_workers_go_once_their_ray_has_ended(proxy, tmp_path, docker):
    with running_cluster(proxy, tmp_path, docker=docker) as (cluster, hosts):
        head_id, first, second = hosts
        head = hosts[head_id]

        def running():
            found = machines(cluster.config["cluster_name"])
            return {id_ for id_, one in found.items() if one["State"]["Name"] == "running"}

        def log():
            return "\n".join(lines_of(head.home / "autoscaler-after-reboot.log"))

        reboot(head)
        end_raylet(hosts[first])
        wait_for("the first worker to go", lambda: first not in running())
        wait_for("the reason", lambda: f"Keeping {second}: Ray still runs on it" in log())
        assert running() == {head_id, second}

        end_raylet(hosts[second])
        wait_for("the end of the sweep", lambda: "No worker is left" in log())
        assert running() == {head_id}

        cluster.up()
        wait_for("two workers", lambda: len(cluster.joined_workers()) == 2)
        assert head.run("crontab -l").count("@reboot") == 1


def test_stop_daemon_takes_the_hook_away_and_up_brings_it_back(proxy, tmp_path):
    with running_cluster(proxy, tmp_path) as (cluster, hosts):
        head = next(iter(hosts.values()))
        before = head.run("crontab -l")
        assert before.startswith(OWN_LINES + "@reboot ")
        # With a daemon at work it ends at once, as on a worker made from an image of the head.
        head.run(before.partition("@reboot ")[2])
        assert len(cluster.joined_workers()) == 2

        cluster.run("stop-daemon")
        assert head.run("crontab -l") == OWN_LINES
        cluster.up()
        assert head.run("crontab -l") == before
