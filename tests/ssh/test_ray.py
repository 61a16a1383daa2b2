"""The life of a cluster of real Ray on three hosts."""

import secrets

from support.cluster import running_processes
from support.free_retry import check_that_ending_a_preempted_node_is_free
from support.paths import AUTOSCALER
from support.program import wait_for
from support.ssh_cluster import RaySshCluster, daemons, lines_of, monitors, raylets

JOB = """
import socket, ray
ray.init("auto")

@ray.remote
class Where:
    def host(self):
        return socket.gethostname()

actors = [Where.options(num_cpus=2).remote()]
ray.get(actors[0].host.remote())
actors.append(Where.options(num_cpus=1).remote())
print("ran on", *ray.get([actor.host.remote() for actor in actors]))
"""


def test_from_up_to_down(tmp_path):
    with RaySshCluster.network() as network:
        setup = ["echo once >>order", "! cat broken"]
        cluster = RaySshCluster(tmp_path, network, setup_commands=setup)
        head, (small, large) = cluster.head, cluster.worker_hosts
        (small.home / "broken").write_text("no space left")
        large.power_off()
        with cluster:
            assert not monitors(head)
            wait_for("the failed command", lambda: "no space left" in cluster.failures())
            wait_for("the host that is down", lambda: f"log in to {large.ip}" in cluster.failures())
            assert "exited with status 1" in " ".join(cluster.run("status").stdout.split())
            (small.home / "broken").unlink()
            large.power_on()

            (tmp_path / "job.py").write_text(JOB)
            assert "ran on host3 host2" in cluster.run("submit", tmp_path / "job.py").stdout
            assert "3.0 CPU" in cluster.run("exec", "ray status").stdout

            def processes():
                return [raylets(host) + daemons(host) for host in network.all]

            before = processes()
            assert cluster.up()["steps"] == []
            assert processes() == before

            for flags in ([], ["--hard"]):
                old = {host.ip: raylets(host) for host in (small, large)}
                ip = cluster.json("kill-random-node", "-y", *flags)["ip"]
                victim = small if ip == small.ip else large
                assert not set(raylets(victim)) & set(old[ip])
                wait_for("a new raylet", lambda host=victim: raylets(host), interval=0.5)
                cluster.wait_for_workers(2)
            assert lines_of(large.home / "order") == ["once"]

            cluster.change(min_workers=0, idle_timeout_minutes=0.02)
            cluster.up()
            cluster.wait_for_workers(0)
            assert processes() == [before[0], [], []]
        assert processes() == [[], [], []]


def test_releasing_a_preempted_host_costs_its_task_no_retry(tmp_path):
    with (
        RaySshCluster.network() as network,
        RaySshCluster(tmp_path, network, max_workers=1) as cluster,
    ):
        cluster.wait_for_workers(1)
        check_that_ending_a_preempted_node_is_free(cluster, [AUTOSCALER, "submit", cluster.path])


def test_workers_get_the_heads_token_on_no_command_line(tmp_path):
    token = secrets.token_hex(32)
    with RaySshCluster.network() as network:
        cluster = RaySshCluster(tmp_path, network, min_workers=1)
        for host in network.all:
            (host.home / ".ray").mkdir()
            (host.home / ".ray" / "auth_token").write_text(token if host is cluster.head else "old")
        # What a newer Ray does by itself on finding that file.
        stop, start = cluster.config["head_start_ray_commands"]
        cluster.config["head_start_ray_commands"] = [stop, f"export RAY_AUTH_MODE=token; {start}"]
        cluster.save()

        def have_joined(count):
            assert token not in "\n".join(running_processes().values())
            return len(cluster.joined_workers()) == count

        with cluster:
            wait_for("a worker", lambda: have_joined(1))
            # A daemon that is started by hand has no RAY_AUTH_MODE.
            program = ".local/share/autoscaler/head/bin/autoscaler"
            cluster.run("exec", f"{program} start-daemon --restart ray_bootstrap_config.yaml")
            (daemon,) = daemons(cluster.head)
            assert "RAY_AUTH_MODE" not in cluster.head.run(f"cat /proc/{daemon}/environ")
            cluster.change(min_workers=2)
            cluster.up()
            wait_for("both workers", lambda: have_joined(2))
            assert daemons(cluster.head) == [daemon]
            assert token not in cluster.log() + cluster.run("status", "--json").stdout
