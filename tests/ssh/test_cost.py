"""`cost` against a remote head, and what `down` brings home from it."""

import json
import shutil

import pytest
from support.program import wait_for
from support.ssh_cluster import RaySshCluster, daemons

JOB = """
import json, subprocess, sys, time, ray
ray.init("auto")

@ray.remote(num_cpus=1)
class Trainer:
    def ready(self):
        pass

trainer = Trainer.remote()
ray.get(trainer.ready.remote())
job = ray.get_runtime_context().get_job_id()
cost = ".local/share/autoscaler/head/bin/autoscaler cost ray_bootstrap_config.yaml --json"
while job not in subprocess.run(cost, shell=True, capture_output=True, text=True).stdout:
    time.sleep(0.5)
print("job", job)
"""


def priced_types():
    return {
        "head_node_type": "head",
        "available_node_types": {
            "head": {"price_per_hour": 36},
            "cpu": {"price_per_hour": 360, "max_workers": 1},
        },
    }


def ledger_on(host):
    return host.home / ".local/state/autoscaler/test/ledger.db"


def test_a_real_job_is_charged_and_down_brings_the_ledger_and_logs_home(tmp_path):
    with RaySshCluster.network() as network:
        with RaySshCluster(tmp_path, network, **priced_types()) as cluster:
            (tmp_path / "job.py").write_text(JOB)
            output = cluster.run("submit", tmp_path / "job.py").stdout
            job = output.rpartition("job ")[2].split()[0]
            wait_for("idle time", lambda: cluster.json("cost")["idle"] > 0)
            live = cluster.json("cost")
            (charged,) = [line for line in live["by_job"] if line["job"] == job]
            assert charged["runs"] == "Trainer"
            assert 0 < charged["total"] <= live["busy"]
            assert live["boot"] > 0
            total = cluster.json("down", "-y")["cost"]["total"]
        assert total > live["total"]
        cluster.head.power_off()
        assert cluster.json("cost")["total"] == total
        (logs,) = (cluster.state_dir / "from-head").iterdir()
        assert "Launching 1" in (logs / "daemon.log").read_text()
        assert '"joined"' in (logs / "events.jsonl").read_text()


def test_later_ups_neither_lose_nor_double_the_spend(make_cluster):
    cluster = make_cluster(workers=1, **priced_types())

    def up_and_down():
        cluster.up()
        wait_for("some spend", lambda: cluster.json("cost")["since_up"] > 0.001)
        return cluster.json("down", "-y")["cost"]["since_up"]

    runs = [up_and_down(), up_and_down()]
    elsewhere = {**cluster.env, "AUTOSCALER_STATE_DIR": str(cluster.path.parent / "other laptop")}
    from_head = json.loads(cluster.run("cost", "--json", env=elsewhere).stdout)
    assert 0 < from_head["since_up"] < from_head["total"]
    assert cluster.json("cost")["total"] == pytest.approx(sum(runs), abs=1e-5)
    # As a new machine would be.
    shutil.rmtree(ledger_on(cluster.head).parent)
    runs.append(up_and_down())
    assert cluster.json("cost")["total"] == pytest.approx(sum(runs), abs=1e-5)


def test_down_goes_on_when_nothing_can_be_brought_home(make_cluster):
    cluster = make_cluster()
    cluster.up()
    cluster.run("stop-daemon")
    ledger_on(cluster.head).write_text("no database" * 1000)
    (cluster.state_dir / "from-head").write_text("in the way")
    done = cluster.run("down", "-y")
    assert "Released the head" in done.stdout
    assert "is damaged" in done.stderr and "cannot copy the head's logs" in done.stderr
    assert not daemons(cluster.head)
