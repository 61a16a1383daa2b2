import functools
import http.server
import os
import signal
import threading

import pytest
from support.cluster import running_processes
from support.program import autoscaler, wait_for


def test_a_dry_run_shows_the_steps_and_changes_nothing(stopped):
    shown = stopped.run("up", "--dry-run").stdout
    assert "launch a head of type head" in shown
    assert "start the daemon" in shown
    assert stopped.json("up", "--dry-run")["head"] is None
    assert not stopped.state_dir.exists()


@pytest.mark.parametrize(("answer", "message"), [("no\n", "not confirmed"), ("", "--yes")])
def test_nothing_happens_without_a_yes(stopped, answer, message):
    assert message in stopped.run("up", stdin=answer, expect=1).stderr
    assert "has no head" in stopped.run("get-head-ip", expect=1).stderr


def test_a_second_up_changes_nothing(stopped):
    stopped.run("up", "--no-config-cache", "--log-style=record", "-vv", stdin="Yes\r\n")
    head, daemon = stopped.json("get-head-ip"), stopped.daemon_pid()
    assert "nothing to change" in stopped.run("up").stderr
    assert (stopped.json("get-head-ip"), stopped.daemon_pid()) == (head, daemon)
    assert stopped.run("get-head-ip").stdout == head["ip"] + "\n"


def test_the_supervisor_restarts_a_killed_daemon(cluster):
    killed = cluster.daemon_pid()
    os.kill(killed, signal.SIGKILL)
    wait_for("a new daemon", lambda: cluster.daemon_pid() not in (None, killed))
    assert "killed by signal 9" in cluster.run("monitor", "--no-follow").stdout


def test_a_stopped_daemon_leaves_the_nodes_and_up_restarts_it(stopped):
    stopped.up("--min-workers=2")
    stopped.wait_for_workers(2)
    workers = stopped.workers()
    os.kill(stopped.daemon_pid(), signal.SIGTERM)
    wait_for("the end", lambda: all(" supervise " not in p for p in running_processes().values()))
    assert stopped.workers() == workers

    assert stopped.up("--no-restart")["steps"] == ["start the daemon"]
    stopped.wait_for_workers(2)
    assert stopped.workers() == workers


def test_new_limits_restart_the_daemon_unless_that_is_forbidden(cluster):
    assert cluster.up("--min-workers=1", "--no-restart")["steps"] == []
    assert cluster.up("--min-workers=1")["steps"] == ["restart the daemon"]
    cluster.wait_for_workers(1)
    assert cluster.up("--min-workers=1", "--restart-only")["steps"] == ["restart the daemon"]


def test_a_key_that_has_no_effect_does_not_replace_the_head(cluster):
    cluster.config["auth"] = {"ssh_user": "nobody"}
    cluster.save()
    assert cluster.up()["steps"] == []


def test_a_changed_head_is_replaced_only_after_a_warning(cluster):
    old = cluster.json("get-head-ip")["id"]
    cluster.config["available_node_types"]["head"]["node_config"] = {"boot_seconds": 0}
    cluster.save()
    assert "ends all work" in cluster.run("up", stdin="n\n", expect=1).stderr
    assert cluster.json("get-head-ip")["id"] == old

    assert cluster.up()["steps"][0].startswith(f"remove the head {old}")
    assert cluster.up()["steps"] == []
    cluster.run("request", "--cpus=1")
    cluster.wait_for_workers(1)


def test_another_name_is_another_cluster(cluster):
    daemon = cluster.daemon_pid()
    cluster.up("-n", "other")
    assert cluster.json("status", "-n", "other")["daemon"]["pid"] != daemon
    cluster.run("down", "-y", "-n", "other")
    assert cluster.up()["steps"] == []


def test_the_file_may_be_a_url(stopped, tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=stopped.path.parent)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()

        def up(name, expect):
            url = f"http://127.0.0.1:{server.server_port}/{name}"
            return autoscaler("up", url, "-y", cwd=tmp_path, env=stopped.env, expect=expect).stderr

        up("test.yaml", expect=0)
        assert stopped.daemon_pid()
        assert "404" in up("missing.yaml", expect=1)
        (tmp_path / "test.yaml").write_text("mine")
        assert "differs" in up("test.yaml", expect=1)
        assert (tmp_path / "test.yaml").read_text() == "mine"
        server.shutdown()


def test_a_bad_file_is_refused_before_anything_starts(stopped):
    stopped.config["max_wrokers"] = 3
    stopped.save()
    assert "max_workers" in stopped.run("up", "-y", expect=2).stderr
    assert not stopped.state_dir.exists()
