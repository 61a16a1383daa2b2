"""Autostop, `list` and `cluster-dump` on a remote head."""

import json
import secrets
import subprocess

from support.autostop import autostop, wait_for_countdown, wait_until_kept_by
from support.dump import dump
from support.hosts import GATEWAY
from support.program import autoscaler, wait_for
from support.ssh_cluster import RaySshCluster, daemons, raylets
from support.webhook import SECRET_PATH, Webhook

LEAVE_ACTORS = """
import ray
ray.init("auto", namespace="mine")
for name in ("_StatsActor", "Keeper"):
    actor = ray.remote(type(name, (), {})).options(name=name, lifetime="detached").remote()
    ray.get(actor.__ray_ready__.remote())
"""
END_KEEPER = 'import ray; ray.init("auto", namespace="mine"); ray.kill(ray.get_actor("Keeper"))'


def listed(cluster, wait=60):
    done = autoscaler("list", "--json", "--wait", wait, env=cluster.env)
    return json.loads(done.stdout)["clusters"][0]


def wait_until_down(cluster):
    def is_down():
        hosts = (cluster.head, *cluster.worker_hosts)
        return not any(host.pids(r"^\S*(raylet|gcs_server) | supervise ") for host in hosts)

    wait_for("autostop", is_down, interval=0.5)
    assert not daemons(cluster.head)


def test_real_ray_is_dumped_and_then_stops_itself(tmp_path):
    with RaySshCluster.network() as network, Webhook(GATEWAY) as hook:
        keys = {"autostop_minutes": 60, "notify": {"webhook": hook.url}}
        cluster = RaySshCluster(tmp_path, network, min_workers=1, max_workers=1, **keys)
        token = secrets.token_hex(16)
        cluster.head.export(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=token)
        with cluster:
            (tmp_path / "job.py").write_text(LEAVE_ACTORS)
            cluster.wait_for_workers(1)
            cluster.run("submit", tmp_path / "job.py")
            wait_until_kept_by(cluster, "the actor Keeper is alive")

            [worker] = [host for host in cluster.worker_hosts if raylets(host)]
            cluster.head.run(f"echo 'said {token}' >/tmp/ray/session_latest/logs/chatty.log")
            report, files = dump(cluster, tmp_path)
            head, other = f"ray_head_{cluster.head.ip}", f"ray_worker_{worker.ip}"
            assert (report["collected"], report["problems"]) == ([head, other, "local_node"], [])
            assert files[f"{head}/logs/gcs_server.out"]
            assert files[f"{head}/logs/chatty.log"] == "said ***\n"
            assert "Scaling cluster" in files[f"{head}/autoscaler/daemon.log"]
            assert files[f"{other}/logs/raylet.out"]
            assert "raylet" in files[f"{other}/meta/process_info.txt"]
            assert "ray" in files[f"{other}/pip_packages.txt"]
            for secret in (token, SECRET_PATH, "PRIVATE KEY"):
                assert secret not in "".join(files.values())
            assert not worker.run(f"grep -rlF {SECRET_PATH} ~ /tmp/ray || true")

            cluster.change(autostop_minutes=0.05)
            cluster.up()
            (tmp_path / "job.py").write_text(END_KEEPER)
            cluster.run("submit", tmp_path / "job.py")
            wait_until_down(cluster)
            assert hook.count("Its workers are gone") == 1
            assert listed(cluster)["state"] == "down"


def test_logins_keep_a_cluster_and_reports_do_not(make_cluster):
    cluster = make_cluster(workers=1, min_workers=1, autostop_minutes=0.5)
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
    with cluster:
        with cluster.background("dashboard", "-p", 8001, **quiet):
            wait_until_kept_by(cluster, "the head has an SSH tunnel")
        cluster.run("exec", "until [ -e go ]; do sleep 1; done", "--tmux")
        wait_until_kept_by(cluster, "the head has a command in tmux")
        (cluster.head.home / "go").touch()
        first = wait_for_countdown(cluster)
        cluster.run("exec", "true")
        wait_for("a short login to count", lambda: (autostop(cluster)["at"] or 0) > first + 0.1)

        with cluster.background("exec", "until [ -e done ]; do sleep 0.1; done", **quiet):
            wait_until_kept_by(cluster, "the head has an SSH session")
            cluster.change(autostop_minutes=0.05)
            cluster.up()
            cluster.wait_for_workers(1)
            [worker] = cluster.worker_hosts
            with cluster.background(
                "attach", "--node-ip", worker.ip, stdin=subprocess.PIPE
            ) as shell:
                (cluster.head.home / "done").touch()
                wait_until_kept_by(cluster, f"{worker.ip} has an SSH session")
                shell.stdin.close()
                shell.wait()
        with cluster.background("status", "--watch", **quiet):
            wait_until_down(cluster)

        cluster.change(autostop_minutes=60)
        cluster.up()
        cluster.wait_for_workers(1)


def test_hosts_that_do_not_answer(make_cluster, tmp_path):
    cluster = make_cluster(workers=1, min_workers=1)
    cluster.up()
    cluster.wait_for_workers(1)
    assert listed(cluster)["state"] == "running"
    [worker] = cluster.worker_hosts
    report, files = dump(cluster, tmp_path, "--host", worker.ip, "--no-pip", "--no-processes")
    assert report["collected"] == [f"ray_worker_{worker.ip}", "local_node"]
    assert not any("pip" in name or "meta" in name for name in files)

    cluster.head.power_off()
    entry = listed(cluster, wait=1)
    assert (entry["state"], entry["workers"]) == ("unreachable", 1)
    assert entry["facts_age_s"] >= 0
    assert "the figures are from" in autoscaler("list", "--wait", 0, env=cluster.env).stdout
