"""`autostop_minutes` on the sandbox."""

import json
import os
import signal
import socket

import pytest
from support.autostop import autostop, wait_for_countdown, wait_until_kept_by
from support.cluster import Cluster, cluster_config, node_type, running_processes
from support.program import autoscaler, wait_for
from support.sandbox import Sandbox, sandbox_config
from support.webhook import Webhook

ALL_DAY = {"time_zone": "UTC", "node_types": {"cpu": {"min_workers": 1}}}


def make_sandbox(folder, minutes, **settings):
    cpu = node_type({"CPU": 4}, min_workers=2, max_workers=3)
    return Sandbox(
        folder, sandbox_config(settings={"autostop_minutes": minutes, **settings}, cpu=cpu)
    )


def set_minutes(cluster, minutes):
    cluster.config["autostop_minutes"] = minutes
    cluster.save()
    wait_for("the edit", lambda: autostop(cluster).get("after_s") == pytest.approx(60 * minutes))


def shorten(cluster):
    """The cluster may be gone before a command could see the edit."""
    cluster.config["autostop_minutes"] = 0.02
    cluster.save()


def wait_until_gone(cluster):
    """The sandbox, the daemon and its supervisor all have the folder in their command lines."""
    folder = str(cluster.path.parent)
    wait_for("the end", lambda: all(folder not in line for line in running_processes().values()))


def record(cluster):
    path = cluster.state_dir / "autostop.json"
    return json.loads(path.read_text()) if path.exists() else {}


def test_use_keeps_a_cluster_and_then_it_goes(tmp_path):
    with make_sandbox(tmp_path, 60) as cluster:
        first = wait_for_countdown(cluster)
        assert "goes down in" in cluster.run("why").stdout
        cluster.submit("--wait", tasks=1, seconds=0.01)
        wait_for("a short job to count", lambda: (autostop(cluster)["at"] or 0) > first + 0.1)

        job = cluster.submit(actors=1, resources={"GPU": 1})
        set_minutes(cluster, 0.02)
        wait_until_kept_by(cluster, "a job is running")
        cluster.run("request", "--cpus", 1)
        cluster.run("sandbox cancel", "--job", job)
        wait_until_kept_by(cluster, "autoscaler request")
        cluster.wait_for_workers(2)
        cluster.run("pause", "--removals")
        cluster.run("request", "--clear")
        wait_until_kept_by(cluster, "paused")
        cluster.config["schedules"] = {"always": ALL_DAY}
        cluster.save()
        wait_for("the schedule", lambda: cluster.status().get("schedules"))
        cluster.run("resume")
        wait_until_kept_by(cluster, "the window of the schedule always is open")
        del cluster.config["schedules"]
        cluster.save()

        wait_until_gone(cluster)
        assert "took itself down" in cluster.run("status", expect=1).stderr
        assert '"autostop"' in (cluster.state_dir / "events.jsonl").read_text()
        [listed] = json.loads(autoscaler("list", "--json", env=cluster.env).stdout)["clusters"]
        assert listed["state"] == "autostopped"

        cluster.config["autostop_minutes"] = 60
        cluster.save()
        cluster.up()
        cluster.wait_for_workers(2)


def test_the_wait_outlasts_a_crash(tmp_path):
    with make_sandbox(tmp_path, 0.5) as cluster:
        waited = wait_for("some waiting", lambda: record(cluster).get("unused_s"))
        pid = cluster.daemon_pid()
        os.kill(pid, signal.SIGKILL)
        wait_for("the next daemon", lambda: cluster.daemon_pid() not in (None, pid))
        status = wait_for("the countdown", lambda: (s := cluster.status())["autostop"]["at"] and s)
        assert status["autostop"]["at"] - status["updated_at"] <= 30 - waited + 0.01


def test_in_doubt_it_stays(tmp_path):
    with make_sandbox(tmp_path, 60) as cluster:
        cluster.wait_for_workers(2)
        cluster.run("stop-daemon")
        cluster.config["autostop_minutes"] = 0.001
        cluster.save()
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            with cluster.background("daemon", "--address", f"127.0.0.1:{closed.getsockname()[1]}"):
                wait_until_kept_by(cluster, "127.0.0.1")
                assert len(cluster.workers()) == 2


@pytest.fixture
def half_stopped(tmp_path):
    """A cluster whose workers are gone, and whose daemon waits for the webhook's answer."""
    with Webhook() as hook, make_sandbox(tmp_path, 60, notify={"webhook": hook.url}) as cluster:
        cluster.wait_for_workers(2)
        hook.answers.clear()
        shorten(cluster)
        hook.wait_for("Autostop")
        yield cluster, hook


def test_a_crash_in_the_middle_does_not_bring_it_back(half_stopped):
    cluster, hook = half_stopped
    status = cluster.status()
    assert status["autostop"]["has_begun"]
    assert cluster.workers() == []
    assert cluster.run("get-head-ip").stdout
    os.kill(status["daemon"]["pid"], signal.SIGKILL)
    wait_until_gone(cluster)
    assert "Launching" not in cluster.log().partition("Autostop:")[2]
    assert hook.count("Autostop") == 1


def test_a_pause_calls_the_stop_off_and_scaling_goes_on(half_stopped):
    cluster, hook = half_stopped
    cluster.run("pause", "--removals")
    hook.answers.set()
    cluster.wait_for_log("Autostop is called off: the operator has paused")
    cluster.wait_for_workers(2)


def test_a_job_calls_the_stop_off(half_stopped):
    cluster, hook = half_stopped
    cluster.submit(actors=1)
    hook.answers.set()
    cluster.wait_for_log("Autostop is called off: a job is running")
    cluster.wait_until(running=1)


@pytest.mark.parametrize(
    ("provider", "fix"), [("kuberay", "idleTerminationOptions"), ("readonly", "Remove it")]
)
def test_a_provider_that_cannot_says_what_to_do(tmp_path, provider, fix):
    config = cluster_config({"type": provider}, settings={"autostop_minutes": 30})
    assert fix in Cluster(tmp_path, config).run("validate", expect=2).stderr
