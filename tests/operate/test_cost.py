"""`cost`, the ledger, and the total that `down` prints."""

import json
import os
import signal
import sqlite3
import time
from contextlib import closing

import pytest
from support.cluster import node_type, running_processes
from support.program import autoscaler, wait_for
from support.sandbox import Sandbox, sandbox_config

DOLLAR_A_SECOND = 3600
USES = ("busy", "idle", "boot", "head", "unwatched")
SPOT = {"ray.io/market-type": "spot"}


def priced(**keys):
    return node_type({"CPU": 4}, price_per_hour=DOLLAR_A_SECOND, **keys)


def only_the_head_costs(**types):
    config = sandbox_config(**types or {"cpu": node_type({"CPU": 1}, price_per_hour=0)})
    config["available_node_types"]["head"]["price_per_hour"] = DOLLAR_A_SECOND
    return config


def wait_for_cost(cluster, condition):
    return wait_for("the cost", lambda: condition(cost := cluster.json("cost")) and cost)


def billed_since(cost):
    """Only the head costs, so the total is its age. It is found a moment after the run begins."""
    began = cost["to"] - cost["total"]
    assert began >= cost["from"] - 0.01
    return began


def rows(cluster, query):
    with closing(sqlite3.connect(cluster.state_dir / "ledger.db")) as ledger:
        return ledger.execute(query).fetchall()


def test_it_is_split_by_day_type_market_job_and_use(tmp_path):
    gpu = node_type({"GPU": 1}, price_per_hour=2 * DOLLAR_A_SECOND, labels=SPOT)
    config = only_the_head_costs(cpu=priced(), gpu=gpu)
    with Sandbox(tmp_path, config) as cluster:
        large = cluster.submit("--wait", actors=1, resources={"CPU": 3})
        small = cluster.submit("--wait", actors=1, resources={"CPU": 1})

        def of_jobs(cost):
            named = [job for job in cost["by_job"] if job["job"]]
            return {bytes.fromhex(job["job"])[0]: job["total"] for job in named}

        first = wait_for_cost(cluster, lambda cost: small in of_jobs(cost))
        later = wait_for_cost(cluster, lambda cost: cost["busy"] > first["busy"] + 1)
        grown = {job: total - of_jobs(first)[job] for job, total in of_jobs(later).items()}
        assert grown[large] == pytest.approx(3 * grown[small], abs=0.01)

        cluster.submit("--wait", actors=1, resources={"GPU": 1})
        cluster.run("sandbox cancel")
        cost = wait_for_cost(cluster, lambda cost: cost["idle"] > 2)
        total = pytest.approx(cost["total"], abs=0.001)
        assert sum(cost[use] for use in USES) == total
        assert min(cost["boot"], cost["busy"], cost["head"]) > 0
        assert cost["head"] < cost["ideal"] < cost["total"] - 1
        for split in ("by_day", "by_type", "by_market"):
            assert sum(line["total"] for line in cost[split]) == total
        assert sum(job["total"] for job in cost["by_job"]) == pytest.approx(cost["busy"], abs=0.01)
        by_type = {line["node_type"]: line["total"] for line in cost["by_type"]}
        by_market = {line["market"]: line["total"] for line in cost["by_market"]}
        assert by_type.keys() == {"head", "cpu", "gpu"}
        assert by_market["spot"] == by_type["gpu"]
        wait_for("the same spend", lambda: cluster.status()["spend"] >= cost["total"])
        assert cluster.status()["spend"] <= cluster.json("cost")["total"]

        text = cluster.run("cost").stdout
        assert "estimate at list prices" in " ".join(text.split())
        assert max(map(len, text.splitlines())) <= 80
    assert rows(cluster, "SELECT count(*), count(ended_at) FROM machines") == [(3, 3)]


def test_no_second_is_lost_or_doubled_while_daemons_come_and_go(tmp_path):
    with Sandbox(tmp_path, only_the_head_costs()) as cluster:
        first = wait_for_cost(cluster, lambda cost: cost["head"] > 1)
        began = pytest.approx(billed_since(first), abs=0.02)
        cluster.run("stop-daemon")
        assert rows(cluster, "SELECT sum(dollars) FROM charges")[0][0] >= first["total"]
        stopped = wait_for_cost(cluster, lambda cost: cost["unwatched"] > first["unwatched"] + 1)
        assert billed_since(stopped) == began

        cluster.up()
        killed = cluster.daemon_pid()
        os.kill(killed, signal.SIGKILL)
        wait_for("a new daemon", lambda: cluster.daemon_pid() not in (None, killed))
        last = wait_for_cost(cluster, lambda cost: cost["head"] > stopped["head"] + 1)
        assert billed_since(last) == began


def test_down_prints_the_total_and_a_second_up_adds_to_it(tmp_path):
    cluster = Sandbox(tmp_path, only_the_head_costs())
    assert "`autoscaler up`" in cluster.run("cost", expect=1).stderr
    with cluster:
        wait_for_cost(cluster, lambda cost: cost["total"] > 1)
        said = " ".join(cluster.run("down", "-y").stdout.split())
        first = cluster.json("cost")
        assert f"It cost ${first['total']:.2f} in all, as an estimate at list prices" in said
        assert cluster.json("down", "-y")["cost"] is None
        assert cluster.json("cost") == first

        started = time.time()
        cluster.up()
        wait_for_cost(cluster, lambda cost: cost["since_up"] > 1)
        cost = cluster.json("down", "-y")["cost"]
        assert cost["since_up"] < time.time() - started
        assert cost["total"] == pytest.approx(first["total"] + cost["since_up"], abs=0.001)
        assert cluster.json("cost")["total"] == cost["total"]

    namesake = Sandbox(
        tmp_path / "other", {"cluster_name": "test", "provider": {"type": "process"}}
    )
    assert "no spend" in namesake.run("cost", env=cluster.env, expect=1).stderr


def test_machines_that_the_ledger_lacks_are_named(tmp_path):
    with Sandbox(tmp_path, sandbox_config(cpu=node_type({"CPU": 1}, price_per_hour=1))) as cluster:
        wait_for_cost(cluster, lambda cost: cost["hours"]["total"] > 0)
        cluster.run("stop-daemon")
        ledger = cluster.state_dir / "ledger.db"
        without_workers = ledger.read_bytes()
        cluster.up()
        cluster.submit("--wait", actors=2)
        cluster.run("stop-daemon")
        ledger.write_bytes(without_workers)
        assert "no record of 2 machines" in " ".join(cluster.json("cost")["warnings"])
        assert "no record of 2 machines" in cluster.run("down", "-y").stderr


def test_autostop_ends_the_spend(tmp_path):
    config = only_the_head_costs() | {"autostop_minutes": 0.02}
    with Sandbox(tmp_path, config) as cluster:
        wait_for(
            "the end", lambda: not any(str(tmp_path) in p for p in running_processes().values())
        )
        assert rows(cluster, "SELECT count(*), count(ended_at) FROM machines") == [(1, 1)]
        cost = cluster.json("cost")
        assert cost["total"] > 1
        cluster.path.rename(tmp_path / "moved")
        by_name = autoscaler("cost", "test", "--json", env=cluster.env)
        (tmp_path / "moved").rename(cluster.path)
        assert json.loads(by_name.stdout) == cost


def test_a_damaged_or_deleted_ledger_stops_nothing(tmp_path):
    with Sandbox(tmp_path, only_the_head_costs()) as cluster:
        ledger = cluster.state_dir / "ledger.db"
        before = wait_for_cost(cluster, lambda cost: cost["total"] > 1)
        ledger.unlink(missing_ok=True)
        cluster.run("stop-daemon")
        assert rows(cluster, "SELECT sum(dollars) FROM charges")[0][0] >= before["total"]

        ledger.write_bytes(os.urandom(8192))
        assert "is damaged" in cluster.run("cost", expect=1).stderr
        cluster.up()
        cluster.submit("--wait", actors=2)
        assert "is damaged" in cluster.log()
        wait_for_cost(cluster, lambda cost: cost["total"] > 0 and not cost["warnings"])
        assert ledger.with_suffix(".db.corrupt").exists()

        cluster.run("stop-daemon")
        ledger.unlink()
        ledger.mkdir()
        assert "the head and 2 workers" in cluster.run("down", "-y").stdout
