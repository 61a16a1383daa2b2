"""The daemon while its machine's clock is stepped."""

import json
import time
from contextlib import contextmanager

import pytest
from support.cluster import node_type
from support.paths import BUILD_DIR
from support.program import wait_for
from support.sandbox import Sandbox, sandbox_config

HOUR = 3600


@contextmanager
def stepped_daemon(cluster, folder):
    """Replaces the daemon by one whose clock is set off with the function that this gives."""
    step_file = folder / "step"

    def step(seconds):
        (folder / "draft").write_text(str(seconds))
        (folder / "draft").replace(step_file)

        def is_seen():
            return abs(cluster.status()["updated_at"] - time.time() - seconds) < HOUR / 2

        wait_for("the step to show", is_seen)

    cluster.run("stop-daemon")
    plain = cluster.env
    library = BUILD_DIR / "tests" / "sandbox" / "libstepped_clock.so"
    cluster.env = plain | {
        "LD_PRELOAD": str(library),
        "CLOCK_STEP": str(step_file),
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }
    with cluster.background("daemon") as daemon:
        cluster.env = plain
        wait_for("the daemon", lambda: cluster.daemon_pid() == daemon.pid)
        yield step


@pytest.mark.parametrize("seconds", [-HOUR, HOUR], ids=["back", "forward"])
def test_a_step_neither_stops_launches_nor_ends_a_boot(tmp_path, seconds):
    config = sandbox_config(
        cpu=node_type({"CPU": 1}), slow=node_type({"GPU": 1}, boot_timeout_s=1800)
    )
    with Sandbox(tmp_path, config) as cluster, stepped_daemon(cluster, tmp_path) as step:
        cluster.run("sandbox market", "--type", "slow", "--never-joins")
        cluster.submit(actors=1, resources={"GPU": 1})
        cluster.submit(actors=1)
        cluster.wait_until(workers=2, running=1)
        step(seconds)

        def is_saved_anew():
            text = (cluster.state_dir / "state.json").read_text()
            times = [one["created_us"] / 1e6 for one in json.loads(text)["records"]["instances"]]
            return all(abs(at - time.time() - seconds) < HOUR / 2 for at in times)

        wait_for("the state file to follow the clock", is_saved_anew)
        cluster.submit(actors=2)
        cluster.wait_until(workers=4, running=3, machines_launched=5)
        assert cluster.status()["failures"] == []


def test_a_step_forward_leaves_a_drain_its_grace(tmp_path):
    config = sandbox_config(cpu=node_type({"CPU": 1}), gpu=node_type({"GPU": 1}))
    with Sandbox(tmp_path, config) as cluster, stepped_daemon(cluster, tmp_path) as step:
        cluster.submit("--wait", actors=1)
        cluster.config["available_node_types"]["cpu"]["max_workers"] = 0
        cluster.save()
        cluster.up()

        def states():
            return [node["state"] for node in cluster.status()["nodes"] if node["kind"] == "worker"]

        wait_for("the drain", lambda: states() == ["draining"])
        step(HOUR)
        cluster.submit(actors=1, resources={"GPU": 1})
        wait_for("later rounds", lambda: states() == ["draining", "running"])
        assert cluster.counts()["work"]["interrupted"] == 0


def test_a_step_forward_leaves_a_request_its_time(tmp_path):
    config = sandbox_config(cpu=node_type({"CPU": 1}), gpu=node_type({"GPU": 1}))
    with Sandbox(tmp_path, config) as cluster, stepped_daemon(cluster, tmp_path) as step:
        cluster.run("request", "--cpus", 2, "--for", "30m")
        cluster.wait_until(workers=2)
        step(HOUR)
        cluster.submit("--wait", actors=1, resources={"GPU": 1})
        assert "expired" not in cluster.log()
        stored = json.loads((cluster.state_dir / "request.json").read_text())
        assert stored["expires_at"] > time.time() + HOUR
