"""`up` and `down` against a head, with a stand-in for Ray."""

import json
import os
import shlex

import pytest
from support.hosts import HOME
from support.program import wait_for
from support.ssh_cluster import daemons, lines_of, monitors, ray_starts, raylets

ODD = """it's "$HOME" `id`"""


def steps(cluster, *flags):
    return "\n".join(cluster.up(*flags)["steps"])


def test_the_head_gets_files_and_each_command_once(make_cluster, tmp_path):
    source = tmp_path / ODD
    (source / "cache").mkdir(parents=True)
    for name in ("kept", "skipped.tmp", "ignored", "cache/file"):
        (source / name).write_text(name)
    (source / ".gitignore").write_text("ignored\n")
    cluster = make_cluster(
        file_mounts={f"~/deep/{ODD}": str(source), "/tmp/etc2/one file": str(source / "kept")},
        rsync_exclude=["*.tmp", "cache"],
        rsync_filter=[".gitignore"],
        initialization_commands=["echo init $OMP_NUM_THREADS ${RAY_HEAD_IP-none} >>order"],
        setup_commands=["cat >>order <<END\nsetup\nEND", "echo 'export LATER=seen' >>~/.bashrc"],
        head_setup_commands=[
            "test -s ~/ray_bootstrap_config.yaml && echo head $LATER >>order # hi"
        ],
        worker_setup_commands=["echo worker >>order"],
    )
    head = cluster.head
    assert "start Ray" in cluster.run("up", stdin="n\n", expect=1).stderr
    assert not ray_starts(head)

    cluster.up()
    assert lines_of(head.home / "order") == ["init 1 none", "setup", "head seen"]
    assert sorted(os.listdir(head.home / "deep" / ODD)) == [".gitignore", "kept"]
    assert (head.disk / "etc2" / "one file").read_text() == "kept"
    (start,) = ray_starts(head)
    assert "--no-monitor" in start["words"]
    assert start["env"] == {
        "RAY_max_resource_shapes_per_load_report": "-1",
        "RAY_enable_autoscaler_v2": "1",
        "RAY_CLOUD_INSTANCE_ID": head.ip,
        "RAY_NODE_TYPE_NAME": "local.cluster.node",
        "RAY_USAGE_STATS_ENABLED": "0",
    }
    config = json.loads((head.home / "ray_bootstrap_config.yaml").read_text())
    assert config["auth"]["ssh_private_key"] == "~/ray_bootstrap_key.pem"
    assert config["file_mounts"]["/tmp/etc2/one file"] == "/tmp/etc2/one file"
    assert (head.home / "ray_bootstrap_key.pem").stat().st_mode & 0o777 == 0o600


def test_up_does_only_what_has_changed(make_cluster):
    cluster = make_cluster(setup_commands=["echo one >>order"], upscaling_speed=1e-05)
    head = cluster.head
    cluster.up()
    daemon = daemons(head)
    assert steps(cluster) == ""

    cluster.change(idle_timeout_minutes=1)
    assert steps(cluster) == "send the cluster file to the head"
    cluster.change(setup_commands=["echo two >>order"])
    assert "restart" not in steps(cluster, "--no-restart")
    assert lines_of(head.home / "order") == ["one", "two"]
    assert (len(ray_starts(head)), daemons(head)) == (1, daemon)

    assert "ends all work" in steps(cluster)
    assert "--restart-only" in steps(cluster, "--restart-only", "--use-normal-shells", "--dry-run")
    assert "--restart-only" in steps(cluster, "--restart-only")
    assert lines_of(head.home / "order") == ["one", "two"]
    assert (len(ray_starts(head)), len(daemons(head))) == (3, 1)

    cluster.run("stop-daemon")
    assert not daemons(head)
    assert steps(cluster).startswith("start the daemon")
    assert (len(ray_starts(head)), len(daemons(head))) == (3, 1)


def test_a_failed_command_is_shown_and_leaves_a_running_cluster_alone(make_cluster):
    cluster = make_cluster()
    cluster.up()
    daemon = daemons(cluster.head)
    cluster.change(setup_commands=["seq 100 200; exit 3", "touch reached"])
    said = cluster.run("up", "-y", "--redirect-command-output", expect=1).stderr
    assert f"setup command exited with status 3 on {cluster.head.ip}: seq 100 200; exit 3" in said
    assert "| 200" in said
    assert "150" not in said.split()
    with open(said.partition("The whole log is in ")[2].strip()) as log:
        assert "150" in log.read().split()
    assert not (cluster.head.home / "reached").exists()
    assert daemons(cluster.head) == daemon
    assert "seq" not in (cluster.head.home / "ray_bootstrap_config.yaml").read_text()

    cluster.change(setup_commands=[])
    assert "restart Ray" not in steps(cluster)
    assert steps(cluster) == ""


def test_the_daemon_gets_the_place_and_variables_of_a_scripts_monitor(make_cluster):
    start = "verb=start; AWS_SECRET_ACCESS_KEY=hunter2 ray $verb --head"
    cluster = make_cluster(head_start_ray_commands=[start])
    head = cluster.head
    with open(head.home / ".bashrc", "a") as bashrc:
        bashrc.write("alias mv=false cat=false; set -o noclobber\n")
    assert "hunter2" not in cluster.run("up", "-y").stderr
    assert "--no-monitor" not in ray_starts(head)[0]["words"]
    assert not monitors(head)
    assert raylets(head)
    assert "AWS_SECRET_ACCESS_KEY=hunter2" in head.run(f"cat /proc/{daemons(head)[0]}/environ")


def test_a_changed_host_key_is_refused_until_it_is_forgotten(make_cluster):
    cluster = make_cluster()
    cluster.up()
    cluster.head.power_off()
    assert "cannot log in" in cluster.run("up", "-y", expect=1).stderr
    cluster.head.replace_host_key()
    cluster.head.power_on()
    said = cluster.run("exec", "touch reached", expect=1).stderr
    assert f"the host key of {cluster.head.ip} has changed" in said
    assert not (cluster.head.home / "reached").exists()

    os.remove(said.partition("delete ")[2].strip())
    assert "start Ray on the head" in steps(cluster)
    assert cluster.status()["gcs"]["connected"]


def test_a_proxy_command_is_used_here_and_not_on_the_head(make_cluster, network, tmp_path):
    cluster = make_cluster(workers=1)
    bastion = network.start()
    jump = ["ssh", "-i", str(network.key), "-oStrictHostKeyChecking=no", "-oLogLevel=ERROR"]
    jump += ["-oUserKnownHostsFile=/dev/null", "-W", "%h:%p", bastion.ip]
    cluster.config["auth"]["ssh_proxy_command"] = shlex.join(jump)
    cluster.change(
        setup_commands=["echo ${SSH_CLIENT%% *} >client"], file_mounts={"f": str(cluster.path)}
    )
    cluster.up()
    cluster.wait_for_workers(1)
    assert lines_of(cluster.head.home / "client") == [bastion.ip]
    assert lines_of(cluster.worker_hosts[0].home / "client") == [cluster.head.ip]
    assert (cluster.worker_hosts[0].home / "f").exists()


def test_a_head_of_another_architecture_is_refused_before_any_command(make_cluster):
    cluster = make_cluster(setup_commands=["touch reached"])
    (cluster.head.home / "bin" / "uname").write_text("#!/bin/sh\necho riscv64\n")
    (cluster.head.home / "bin" / "uname").chmod(0o755)
    said = cluster.run("up", "-y", expect=None).stderr
    assert "riscv64" in said
    assert "AUTOSCALER_HEAD_PACKAGE" in said
    assert not (cluster.head.home / "reached").exists()


@pytest.mark.parametrize("flags", [[], ["--tmux"]])
def test_start_and_stop_wrap_a_command(make_cluster, flags):
    cluster = make_cluster(workers=1)
    joined = "until grep -q joined .local/state/autoscaler/test/daemon.log; do sleep 0.1; done"
    done = cluster.run(
        "exec", f"{joined}; pwd >ran; exit 4", "--start", "--stop", *flags, expect=0 if flags else 4
    )
    assert done.stdout == ""
    hosts = [cluster.head, *cluster.worker_hosts]
    wait_for("the end", lambda: not any(raylets(host) or daemons(host) for host in hosts))
    assert lines_of(cluster.head.home / "ran") == [HOME]
    wait_for("no head", lambda: "has no head" in cluster.run("exec", "true", expect=None).stderr)


def test_up_says_how_to_reach_ray_jobs(make_cluster):
    start = "ray start --head --port=6379 --dashboard-port=9000"
    cluster = make_cluster(head_start_ray_commands=[start])
    said = cluster.run("up", "-y").stdout
    assert "http://127.0.0.1:9000" in said
    assert "-p 9000 --remote-port 9000" in said
    cluster.change(head_start_ray_commands=[f"{start} --include-dashboard=False"])
    assert cluster.up("--dry-run")["jobs_address"] is None
