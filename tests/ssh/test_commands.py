"""The commands that work on a running head."""

import json
import os
import pty
import socket
import subprocess

import pytest
from support.cluster import Cluster
from support.hosts import HOME, Hosts
from support.paths import AUTOSCALER
from support.program import wait_for
from support.ssh_cluster import SshCluster, install_stand_ins, lines_of

ODD = """it's a "$HOME" `id` ;*"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("laptop")
    (folder / "project").mkdir()
    (folder / "project" / "main.py").write_text("one")
    with Hosts() as network:
        hosts = [install_stand_ins(network.start()) for _ in range(2)]
        for host in hosts:
            with open(host.home / ".bashrc", "a") as bashrc:
                bashrc.write("echo Welcome; echo 'Mind the gap' >&2; export FROM_BASHRC=yes\n")
        mounts = {"~/project": str(folder / "project")}
        with SshCluster(folder, network, hosts, file_mounts=mounts, rsync_exclude=["*.log"]) as up:
            up.wait_for_workers(1)
            yield up


def test_exec_passes_on_the_streams_and_the_exit_status(cluster):
    command = "cat; echo $FROM_BASHRC $OMP_NUM_THREADS; echo oops >&2; exit 7 # done"
    done = cluster.run("exec", command, stdin="input\n", expect=7)
    assert (done.stdout, done.stderr) == ("input\nyes 1\n", "oops\n")


def test_exec_and_attach_use_the_terminal(cluster):
    for words, typed in ((["exec", "test -t 0 && exit 5"], b""), (["attach"], b"exit 5\n")):
        ours, theirs = pty.openpty()
        os.write(ours, typed)
        argv = [AUTOSCALER, words[0], cluster.path, *words[1:]]
        done = subprocess.run(argv, stdin=theirs, env=cluster.env, timeout=120, check=False)
        assert done.returncode == 5


def test_attach_reaches_a_worker_by_its_address(cluster):
    worker = cluster.worker_hosts[0]
    assert cluster.run("attach", "--node-ip", worker.ip, stdin="hostname").stdout == "host2\n"
    assert "no node at 10.99.0.77" in cluster.run("attach", "--node-ip=10.99.0.77", expect=1).stderr


def test_submit_keeps_names_and_arguments_as_text(cluster, tmp_path):
    script = tmp_path / f"{ODD}.py"
    script.write_text("import json, sys; print(json.dumps(sys.argv)); sys.exit(3)")
    done = cluster.run("submit", script, "--", "--start", ODD, "", "[a,b]", expect=3)
    assert json.loads(done.stdout) == [f"{HOME}/{ODD}.py", "--start", ODD, "", "[a,b]"]
    done = cluster.run("submit", script, "--args=a 'b c'", expect=3)
    assert json.loads(done.stdout)[1:] == ["a", "b c"]


@pytest.mark.parametrize("multiplexer", ["tmux", "screen"])
def test_a_detached_command_outlives_the_call(cluster, multiplexer):
    command = f"until [ -e go-{multiplexer} ]; do sleep 0.1; done; echo ran >ran-{multiplexer}"
    assert "attach" in cluster.run("exec", command, f"--{multiplexer}").stderr
    (cluster.head.home / f"go-{multiplexer}").touch()
    wait_for("the command", lambda: lines_of(cluster.head.home / f"ran-{multiplexer}") == ["ran"])


@pytest.mark.parametrize(
    "words", [["exec", "", "-p", "8001:22"], ["dashboard", "-p", "8001", "--remote-port", "22"]]
)
def test_ports_are_forwarded_only_while_the_command_runs(cluster, words):
    def fetch():
        try:
            with socket.create_connection(("127.0.0.1", 8001)) as connection:
                return connection.recv(100)
        except ConnectionError:
            return None

    with cluster.background(*words):
        assert wait_for("the forwarded port", fetch).startswith(b"SSH-")
    wait_for("the port to close", lambda: fetch() is None)


def test_rsync_copies_both_ways_and_to_every_node(cluster, tmp_path):
    (tmp_path / "a:b").mkdir()
    (tmp_path / "a:b" / ODD).write_text("data")
    (tmp_path / "a:b" / "noise.log").write_text("noise")
    remote = '~/it\'s "$new"/folder/'
    cluster.run("rsync-up", "a:b/", remote, "--all-nodes", cwd=tmp_path)
    for host in (cluster.head, *cluster.worker_hosts):
        assert os.listdir(host.home / remote[2:]) == [ODD]
    cluster.run("rsync-down", remote, tmp_path / "back" / "here")
    assert (tmp_path / "back" / "here" / ODD).read_text() == "data"
    assert "No such file" in cluster.run("rsync-down", "~/nothing", tmp_path, expect=1).stderr


def test_rsync_without_paths_copies_the_mounts(cluster):
    project = cluster.path.with_name("project")
    (project / "main.py").write_text("second")
    cluster.run("rsync-up")
    assert (cluster.head.home / "project" / "main.py").read_text() == "second"
    (cluster.head.home / "project" / "result").write_text("42")
    cluster.run("rsync-down")
    assert (project / "result").read_text() == "42"


def test_the_heads_copy_answers_for_the_daemon(cluster):
    assert cluster.run("get-head-ip").stdout == f"{cluster.head.ip}\n"
    assert cluster.worker_hosts[0].ip in cluster.run("status").stdout
    assert "joined" in cluster.run("monitor", "--no-follow").stdout
    assert cluster.json("request", "--bundles", json.dumps([{ODD: 1}]))["bundles"] == [
        {"resources": {ODD: 1}, "count": 1}
    ]
    cluster.run("request", "--clear")


def test_another_laptop_sees_the_same_cluster(cluster, tmp_path):
    env = {**cluster.env, "RAY_TMPDIR": str(tmp_path), "AUTOSCALER_STATE_DIR": str(tmp_path)}
    assert cluster.run("get-worker-ips", env=env).stdout == f"{cluster.worker_hosts[0].ip}\n"


def test_a_refused_key_is_not_taken_for_a_cluster_that_is_down(cluster, tmp_path):
    refused = Cluster(tmp_path, cluster.config, {"RAY_TMPDIR": str(tmp_path)})
    refused.config = {**cluster.config, "auth": {**cluster.config["auth"], "ssh_user": "stranger"}}
    refused.save()
    assert "Permission denied" in refused.run("down", "-y", expect=1).stderr


def test_a_request_for_a_while_is_kept_on_the_head(cluster):
    assert "Requested for another" in cluster.run("request", "--cpus=1", "--for=1h").stdout
    wait_for("the daemon to read it", lambda: cluster.status()["request"])
    assert not (cluster.state_dir / "request.json").exists()
    cluster.run("request", "--clear")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["exec", "true", "--screen", "--tmux"], "exclude each other"),
        (["exec", "true", "-p", "70000"], "from 1 to 65535"),
        (["attach", "--new"], "--new goes with"),
        (["submit", "missing.py"], "there is no file missing.py"),
        (["rsync-up", "only-one"], "both SOURCE and TARGET"),
    ],
)
def test_bad_usage_is_named(cluster, words, message):
    assert message in cluster.run(*words, expect=2).stderr
