"""The daemon on plugins, the bridge and `readonly`, with the sandbox's GCS in place of Ray's."""

import fcntl
import json
import os
import resource
import signal
import subprocess

import pytest
from support.cluster import Cluster, running_processes
from support.paths import AUTOSCALER, ray_bin
from support.plugins import FAULTY_PLUGIN, FolderCluster, bridge_env, external, faulty_plugin
from support.program import autoscaler, wait_for


@pytest.fixture
def gcs(tmp_path):
    command = [AUTOSCALER, "sandbox", "serve", tmp_path / "gcs"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        address = server.stdout.readline().strip()
        join(address, "head", "head", "--head")
        yield address
        server.terminate()


def join(gcs, instance_id, node_type, *flags):
    identity = ["--instance-id", instance_id, "--type", node_type, "--resources", '{"CPU": 1}']
    autoscaler("sandbox", "add-node", "--address", gcs, *identity, *flags)


def plugin_cluster(folder, fault, min_workers):
    cluster = FolderCluster(folder, faulty_plugin(fault), min_workers=min_workers, idle_timeout_s=0)
    tags = "ray-cluster-name=test\nray-node-type=head\nray-user-node-type=head\n"
    (cluster.cloud / "head").write_text(tags)
    cluster.state_dir.mkdir(parents=True)
    (cluster.state_dir / "armed").touch()
    return cluster


def plugins():
    return [pid for pid, words in running_processes().items() if str(FAULTY_PLUGIN) in words]


def tracked(cluster):
    wait_for("a first status", (cluster.state_dir / "status.json").exists)
    return sorted(node["instance_id"] for node in cluster.status()["nodes"])


def join_workers(cluster, gcs, count):
    wait_for(f"{count} workers", lambda: len(tracked(cluster)) == count + 1)
    for machine in set(cluster.machines()) - {"head"}:
        join(gcs, machine, "worker")
    wait_for("them to join", lambda: len(cluster.joined_workers()) == count)


def want_no_workers(cluster):
    cluster.config["available_node_types"]["worker"]["min_workers"] = 0
    cluster.save()


def test_a_plugin_killed_in_the_middle_of_a_launch_leaks_nothing(gcs, tmp_path):
    cluster = plugin_cluster(tmp_path, "dies-in-launch-once", min_workers=3)
    with cluster.background("daemon", "--address", gcs):
        join_workers(cluster, gcs, 3)
        assert "plugin faulty_plugin was killed by signal 9; restarting it" in cluster.log()
        assert tracked(cluster) == cluster.machines()
        want_no_workers(cluster)
        wait_for("the workers to go", lambda: cluster.machines() == ["head"])


def test_nothing_is_removed_while_the_plugin_is_down(gcs, tmp_path):
    cluster = plugin_cluster(tmp_path, "none", min_workers=2)
    with cluster.background("daemon", "--address", gcs):
        join_workers(cluster, gcs, 2)
        machines = cluster.machines()
        (cluster.state_dir / "locked-out").touch()
        os.kill(*plugins(), signal.SIGKILL)
        wait_for("the hold", lambda: "token has expired" in str(cluster.status()["removal_hold"]))

        want_no_workers(cluster)
        wait_for("the reload", lambda: cluster.status()["node_types"][1]["min_workers"] == 0)
        reloaded_at = cluster.status()["updated_at"]
        wait_for("further rounds", lambda: cluster.status()["updated_at"] > reloaded_at + 1)
        assert len(cluster.joined_workers()) == 2
        assert cluster.machines() == machines

        (cluster.state_dir / "locked-out").unlink()
        wait_for("the workers to go", lambda: cluster.machines() == ["head"])


def test_a_killed_daemon_takes_its_plugin_along(gcs, tmp_path):
    cluster = plugin_cluster(tmp_path, "none", min_workers=0)
    with cluster.background("daemon", "--address", gcs) as daemon:
        wait_for("the head", lambda: tracked(cluster))
        assert plugins()
        daemon.kill()
        wait_for("the plugin to end", lambda: not plugins())


def test_a_batching_class_scales_up_and_down(gcs, tmp_path):
    flags = ["disable_node_updaters", "disable_launch_config_check", "foreground_node_launch"]
    provider = external("folder_nodes.Batching", **dict.fromkeys(flags, True))
    cluster = FolderCluster(
        tmp_path, provider, bridge_env(ray_bin()), min_workers=2, idle_timeout_s=0
    )
    with cluster.background("daemon", "--address", gcs):
        wait_for("two workers", lambda: len(cluster.machines()) == 2)
        join_workers(cluster, gcs, 2)
        want_no_workers(cluster)
        wait_for("the workers to go", lambda: not cluster.machines())


def test_up_and_down_with_a_class_that_needs_its_bootstrap_and_spawns_its_nodes(gcs, tmp_path):
    provider = external("folder_nodes.Spawning", disable_node_updaters=True, gcs_address=gcs)
    cluster = FolderCluster(tmp_path, provider, bridge_env(ray_bin()), min_workers=1)
    autoscaler("sandbox", "remove-node", "--address", gcs, "--instance-id", "head")
    head = cluster.up()["head"]["id"]
    join(gcs, head, "head", "--head")
    wait_for("a worker", lambda: len(cluster.machines()) == 2)
    assert cluster.json("get-head-ip")["gcs_address"] == gcs
    assert {running_processes()[int(pid)] for pid in cluster.machines()} == {"sleep infinity"}

    # As from another machine.
    (cluster.state_dir / "bootstrapped.json").unlink()
    assert "bootstrap_config" in cluster.run("down", stdin="n\n", expect=1).stderr
    assert not (cluster.state_dir / "bootstrapped.json").exists()
    cluster.run("down", stdin="y\n")
    assert cluster.machines() == []


def test_readonly_shows_workers_that_its_file_does_not_describe(gcs, tmp_path):
    provider = {"type": "readonly", "gcs_address": gcs}
    cluster = Cluster(tmp_path, {"cluster_name": "manual", "provider": provider})
    join(gcs, "w1", "big", "--ip", "10.0.0.3")
    join(gcs, "w2", "", "--ip", "10.0.0.4")
    with cluster.background("daemon"):
        wait_for("the nodes", lambda: tracked(cluster) and len(cluster.joined_workers()) == 2)
        running = {entry["name"]: entry["running"] for entry in cluster.status()["node_types"]}
    assert running == {"ray.head.default": 1, "big": 1, "manual": 1}


# Stands in for ssh. One call stores a command and the next runs it. A start command waits until the
# test lets go of the gate, and then joins.
GATED_SSH = """#!/bin/bash
[[ ${!#} =~ /autoscaler-([0-9a-f]{32}) ]] || exit 0
stored=$GATE-${BASH_REMATCH[1]}
[[ -e $stored ]] || exec cat >"$stored"
text=$(<"$stored")
[[ $text =~ start-of-worker && $text =~ RAY_CLOUD_INSTANCE_ID=[^0-9a-f]*([0-9a-f]+) ]] || exit 0
: >"$WAITING/${BASH_REMATCH[1]}"
exec flock --shared "$GATE" "$PROGRAM" sandbox add-node --address "$GCS" \\
  --instance-id "${BASH_REMATCH[1]}" --type worker --resources '{"CPU": 1}'
"""


def test_a_burst_is_set_up_in_turns_within_the_limit_on_open_files(gcs, tmp_path):
    workers, slots, open_files = 250, 96, 1024
    tools, waiting, gate = tmp_path / "bin", tmp_path / "waiting", tmp_path / "gate"
    tools.mkdir()
    waiting.mkdir()
    (tools / "ssh").write_text(GATED_SSH)
    (tools / "ssh").chmod(0o755)
    env = bridge_env(ray_bin(), WAITING=waiting, GATE=gate, PROGRAM=AUTOSCALER, GCS=gcs)
    env["PATH"] = f"{tools}:{env['PATH']}"
    provider = external("folder_nodes.Plain", address="127.0.0.2")
    cluster = FolderCluster(tmp_path, provider, env, min_workers=workers)
    cluster.config |= {"max_workers": workers, "worker_start_ray_commands": ["start-of-worker"]}
    cluster.save()
    (cluster.cloud / "test").mkdir()
    head_tags = {"ray-cluster-name": "test", "ray-node-type": "head", "ray-user-node-type": "head"}
    (cluster.cloud / "test" / "head").write_text(json.dumps(head_tags))

    def limit_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, open_files))

    with open(gate, "w") as closed:
        fcntl.flock(closed, fcntl.LOCK_EX)
        with cluster.background("daemon", "--address", gcs, preexec_fn=limit_files):
            wait_for("every slot to be taken", lambda: len(list(waiting.iterdir())) == slots)
            assert "waiting for a setup slot" in cluster.run("why", "--json").stdout
            assert len(cluster.machines()) == 1 + min(workers, 2 * slots)
            fcntl.flock(closed, fcntl.LOCK_UN)
            wait_for("all to join", lambda: len(cluster.joined_workers()) == workers, interval=1)
            assert cluster.status()["failures"] == []
    assert len(cluster.machines()) == 1 + workers
