"""`drain`, `pause`, spare workers and schedules under a live daemon."""

import datetime
import os
import signal

from support.cluster import node_type
from support.fetch import fetch
from support.program import wait_for
from support.sandbox import Sandbox, sandbox_config


def one_cpu_workers(idle_seconds=600, **keys):
    return sandbox_config(idle_seconds=idle_seconds, cpu=node_type({"CPU": 1}, **keys))


def said(cluster, command, *args, **options):
    done = cluster.run(command, *args, **options)
    return " ".join((done.stderr + done.stdout).split())


def kill_daemon(cluster):
    pid = cluster.daemon_pid()
    os.kill(pid, signal.SIGKILL)

    def is_back():
        status = cluster.status()
        return status["daemon"]["pid"] not in (pid, None) and "age_s" not in status

    wait_for("a new daemon", is_back)


def test_drain_names_the_work_asks_and_waits_for_it(tmp_path):
    with Sandbox(tmp_path, one_cpu_workers()) as cluster:
        job = cluster.submit("--wait", actors=1)
        wait_for("a survey", lambda: "kept by actor" in said(cluster, "why"))
        (node,) = cluster.joined_workers()

        refused = said(cluster, "drain", node["ip"], stdin="n\n", expect=1)
        assert f"{node['instance_id']} (cpu): runs actor of job" in refused
        assert cluster.joined_workers()

        done = said(cluster, "drain", node["ray_node_ids"][0], stdin="y\n")
        assert "draining: the operator asked; it goes once its work has ended" in done
        kill_daemon(cluster)
        wait_for("the advice", lambda: "--deadline 10m" in said(cluster, "why"))
        assert cluster.counts()["work"]["running"] == 1

        cluster.run("sandbox cancel", "--job", job)
        cluster.wait_for_workers(0)
        assert cluster.counts()["work"]["interrupted"] == 0
        wait_for("a tidy folder", lambda: not (cluster.state_dir / "controls.json").exists())


def test_drain_refuses_what_it_cannot_do(tmp_path):
    with Sandbox(tmp_path, one_cpu_workers(min_workers=1)) as cluster:
        cluster.wait_for_workers(1)
        head, worker = (node["instance_id"] for node in cluster.status()["nodes"])
        assert "is the head" in said(cluster, "drain", "-y", head, expect=2)
        assert "no node has" in said(cluster, "drain", "-y", worker, "nobody", expect=1)
        assert "--outdated" in said(cluster, "drain", "-y", expect=2)
        assert "such as 90s" in said(cluster, "drain", worker, "--deadline", "10", expect=2)
        assert cluster.json("drain", "--outdated") == {"nodes": []}
        assert "Draining" not in cluster.log()


def test_outdated_nodes_that_actors_hold_go_in_turn_by_a_deadline(tmp_path):
    with Sandbox(tmp_path, one_cpu_workers()) as cluster:
        cluster.submit("--wait", "--restartable", actors=2)
        old = [worker["ip"] for worker in cluster.workers()]
        cluster.config["available_node_types"]["cpu"]["node_config"] = {"image": "new"}
        cluster.save()
        wait_for("the edit", lambda: sum("outdated" in n for n in cluster.status()["nodes"]) == 2)

        nodes = cluster.json("drain", "--outdated", "--deadline", "0s", "-y")["nodes"]
        assert [node["state"] for node in nodes].count("running") == 1
        kill_daemon(cluster)
        cluster.wait_for_workers(2, excluding=old)
        cluster.wait_until(running=2)


def test_undoing_the_edit_withdraws_the_orders_that_wait(tmp_path):
    with Sandbox(tmp_path, one_cpu_workers()) as cluster:
        cluster.submit("--wait", actors=1)
        cluster.run("pause")
        node_config = cluster.config["available_node_types"]["cpu"]["node_config"]
        node_config["image"] = "new"
        cluster.save()
        wait_for("the edit", lambda: any("outdated" in node for node in cluster.joined_workers()))
        waiting = said(cluster, "drain", "--outdated", "--deadline", "0s", "-y")
        assert "to be drained, but the operator has paused scaling" in waiting
        node_config.clear()
        cluster.save()
        orders = cluster.state_dir / "controls.json"
        wait_for("the order to go", lambda: "as_outdated" not in orders.read_text())


def test_a_pause_outlives_the_daemon_and_its_files(tmp_path):
    with Sandbox(tmp_path, one_cpu_workers(idle_seconds=0.5)) as cluster:
        job = cluster.submit("--wait", actors=1)
        assert cluster.json("pause") == {"pause": {"removals_only": False, "until": None}}
        cluster.run("sandbox cancel", "--job", job)
        (cluster.state_dir / "controls.json").unlink()
        wait_for("the file", (cluster.state_dir / "controls.json").exists)
        kill_daemon(cluster)
        wait_for("the idle node", lambda: "due to go: idle" in said(cluster, "why"))
        job = cluster.submit(actors=2)
        held = "needs 1 more cpu, but the operator has paused scaling"
        wait_for("the demand", lambda: held in said(cluster, "why"))
        assert "! Scaling is paused" in said(cluster, "status")
        assert fetch(cluster.status()["daemon"]["metrics_address"], "/readyz")[0] == 200
        assert len(cluster.workers()) == 1

        assert "for another 1h" in said(cluster, "pause", "--removals", "--for", "1h")
        cluster.wait_until(running=2)
        cluster.run("sandbox cancel", "--job", job)
        wait_for("idle nodes", lambda: said(cluster, "why").count("due to go: idle") == 2)
        cluster.run("pause", "--for", "1s")
        cluster.wait_for_workers(0)

        cluster.run("stop-daemon")
        assert "the next one will obey" in said(cluster, "pause")
        cluster.up()
        assert "pause" in cluster.json("why")
        assert cluster.json("resume") == {"pause": None}
        assert "pause" not in cluster.json("why")
        cluster.run("pause")
    assert "no daemon is running" in said(cluster, "pause", expect=1)
    with cluster:
        assert "pause" not in cluster.status()


def test_a_damaged_file_of_orders_pauses_removals(tmp_path):
    with Sandbox(tmp_path, one_cpu_workers()) as cluster:
        cluster.run("stop-daemon")
        (cluster.state_dir / "controls.json").write_text('{"version": 1, "pau')
        cluster.up()
        assert cluster.status()["pause"]["removals_only"]
        assert "controls.json is damaged" in cluster.log()
        assert cluster.json("resume") == {"pause": None}


def test_a_spare_is_kept_beside_the_work(tmp_path):
    with Sandbox(tmp_path, one_cpu_workers(idle_seconds=0.5, spare_workers=1)) as cluster:
        cluster.wait_for_workers(1)
        job = cluster.submit("--wait", actors=2)
        cluster.wait_for_workers(3)
        wait_for("the reason", lambda: "but spare_workers keeps it" in said(cluster, "why"))
        cluster.run("sandbox cancel", "--job", job)
        cluster.wait_for_workers(1)


def test_a_schedule_holds_in_its_own_time_zone(tmp_path):
    in_tokyo = datetime.datetime.now(datetime.UTC) + datetime.timedelta(hours=9)

    def window(first_hour, last_hour, **limits):
        hours = [in_tokyo + datetime.timedelta(hours=h) for h in (first_hour, last_hour)]
        return {
            "time_zone": "Asia/Tokyo",
            "from": f"{hours[0]:%H:%M}",
            "to": f"{hours[1]:%H:%M}",
            "node_types": {"cpu": limits},
        }

    config = one_cpu_workers(idle_seconds=0.5, max_workers=1)
    config["schedules"] = {
        "now": window(-1, 2, min_workers=2, max_workers=3),
        "later": window(5, 6, min_workers=5, max_workers=5),
    }
    with Sandbox(tmp_path, config) as cluster:
        cluster.wait_for_workers(2)
        assert "The schedule later begins in " in said(cluster, "status")
        job = cluster.submit(actors=4)
        limit = "(max_workers: 3 under the schedule now)"
        wait_for("the limit", lambda: limit in said(cluster, "why"))
        cluster.wait_until(running=3)

        del config["schedules"]["now"]
        cluster.save()
        wait_for("drains", lambda: said(cluster, "why").count("once its work has ended") == 2)
        assert cluster.counts()["work"]["running"] == 3
        cluster.run("sandbox cancel", "--job", job)
        cluster.wait_for_workers(0)


def test_a_request_above_the_limits_gets_a_warning(tmp_path):
    with Sandbox(tmp_path, one_cpu_workers(max_workers=2)) as cluster:
        assert cluster.run("request", "--cpus", 2).stderr == ""
        warning = said(cluster, "request", "--cpus", 5)
        assert "no room is kept for 3 of the 5 x {CPU: 1}" in warning
        assert "max_workers: 2" in warning
