"""What the daemon does to workers, with a stand-in for Ray."""

import json
import subprocess

from support.program import wait_for
from support.ssh_cluster import daemons, lines_of, ray_starts, raylets, start_coordinator


def test_running_workers_follow_files_and_setup_without_a_restart(make_cluster, tmp_path):
    (tmp_path / "code").mkdir()
    (tmp_path / "code" / "version").write_text("1")
    cluster = make_cluster(
        workers=1,
        file_mounts={"~/code": str(tmp_path / "code")},
        cluster_synced_files=["~/made on the head", "~/never"],
        file_mounts_sync_continuously=True,
        initialization_commands=["echo init $RAY_HEAD_IP >>order"],
        setup_commands=["echo setup >>order"],
        head_setup_commands=["mkdir -p 'made on the head' && cd made* && echo a >file"],
    )
    head, (worker,) = cluster.head, cluster.worker_hosts
    first_run = [f"init {head.ip}", "setup"]
    cluster.up()
    cluster.wait_for_workers(1)
    assert lines_of(worker.home / "order") == first_run
    assert lines_of(worker.home / "made on the head" / "file") == ["a"]
    (start,) = ray_starts(worker)
    assert start["words"] == ["start", f"--address={head.ip}:6379"]
    assert start["env"]["RAY_CLOUD_INSTANCE_ID"] == worker.ip
    assert start["env"]["RAY_NODE_TYPE_NAME"] == "local.cluster.node"

    (head.home / "code" / "version").write_text("22")
    (head.home / "made on the head" / "file").write_text("bb")
    wait_for("a sync", lambda: lines_of(worker.home / "made on the head" / "file") == ["bb"])
    wait_for("a sync", lambda: lines_of(worker.home / "code" / "version") == ["22"])
    assert lines_of(worker.home / "order") == first_run

    cluster.change(worker_setup_commands=["echo no such package; exit 9"])
    cluster.up("--no-restart")
    wait_for("the failure", lambda: "no such package" in cluster.failures())
    cluster.change(worker_setup_commands=["echo new >>order"])
    cluster.up("--no-restart")
    wait_for("the new command", lambda: "new" in lines_of(worker.home / "order"))
    assert len(ray_starts(worker)) == 1

    # The daemon must have recorded the setup before it is stopped.
    table = head.disk / "ray" / "cluster-test.state"
    wait_for("the record", lambda: "unfinished" not in table.read_text())
    cluster.up()
    wait_for("a restart of the worker", lambda: len(ray_starts(worker)) == 2)
    cluster.wait_for_workers(1)
    assert lines_of(worker.home / "order") == [*first_run * 3, "new"]


def test_each_host_has_its_own_size(make_cluster):
    cluster = make_cluster(workers=2, idle_timeout_minutes=0.02)
    small, large = cluster.worker_hosts
    small.export(HOST_CPUS=2)
    large.export(HOST_CPUS=16)
    cluster.up()
    cluster.wait_for_workers(2)
    cluster.up("--min-workers=0")
    cluster.wait_for_workers(0)
    assert not raylets(small) + raylets(large)
    sizes = {kind["name"]: kind["resources"].get("CPU") for kind in cluster.status()["node_types"]}
    assert (sizes[small.ip], sizes[large.ip]) == (2, 16)

    cluster.run("request", "--bundles", '[{"CPU": 8}]')
    wait_for("the large host", lambda: cluster.joined_ips() == {large.ip})
    assert len(ray_starts(small)) == 1


def test_another_host_takes_the_place_of_one_that_fails(make_cluster):
    cluster = make_cluster(workers=3, max_workers=1, min_workers=1, setup_commands=["! cat broken"])
    off, broken, good = cluster.worker_hosts
    off.power_off()
    (broken.home / "broken").write_text("disk full")
    cluster.up()
    wait_for("the good host", lambda: cluster.joined_ips() == {good.ip})
    assert f"cannot log in to {off.ip}" in cluster.failures()
    assert "disk full" in cluster.run("status").stdout
    assert f"not in use: cannot log in to {off.ip}" in cluster.run("down", "-y").stderr


def test_a_host_that_leaves_the_file_is_vacated(make_cluster):
    cluster = make_cluster(workers=2)
    kept, removed = cluster.worker_hosts
    cluster.up()
    cluster.wait_for_workers(2)
    cluster.config["provider"]["worker_ips"] = [kept.ip]
    cluster.save()
    cluster.up()
    cluster.wait_for_workers(1, excluding=[removed.ip])
    assert not raylets(removed)
    assert len(ray_starts(kept)) == 1


def test_down_visits_every_host_and_names_those_it_cannot(make_cluster):
    cluster = make_cluster(workers=2)
    reachable, lost = cluster.worker_hosts
    cluster.up()
    cluster.wait_for_workers(2)
    cluster.run("down", stdin="n\n", expect=1)
    assert daemons(cluster.head)

    lost.power_off()
    # Neither a record nor a `ray` on the PATH is needed.
    table = cluster.head.disk / "ray" / "cluster-test.state"
    cluster.run("stop-daemon")
    hosts = json.loads(table.read_text())
    del hosts[reachable.ip]
    table.write_text(json.dumps(hosts))
    (reachable.home / "bin" / "ray").unlink()
    assert f"Ray may still be running on {lost.ip}" in cluster.run("down", "-y", expect=1).stderr
    assert not raylets(reachable) + raylets(cluster.head)
    assert "has no head" in cluster.run("get-head-ip", expect=1).stderr

    assert f"Ray may still be running on {lost.ip}" in cluster.run("down", "-y", expect=1).stderr
    lost.power_on()
    cluster.run("down", "-y")


def test_down_reaches_the_workers_of_a_head_that_is_gone(make_cluster):
    cluster = make_cluster(workers=1)
    cluster.up()
    cluster.wait_for_workers(1)
    cluster.head.power_off()
    assert f"running on {cluster.head.ip}" in cluster.run("down", "-y", expect=1).stderr
    assert not raylets(cluster.worker_hosts[0])


def test_from_outside_workers_are_reached_through_the_head(make_cluster, network):
    cluster = make_cluster(workers=1, head_addresses=["10.99.0.50", "192.0.2.50"])
    (worker,) = cluster.worker_hosts
    cluster.config["provider"]["external_head_ip"] = "192.0.2.50"
    cluster.save()
    for address in (cluster.head.ip, worker.ip):
        subprocess.run(["ip", "route", "delete", address], check=True)
    cluster.up()
    cluster.wait_for_workers(1)
    assert cluster.run("get-head-ip").stdout == "192.0.2.50\n"
    cluster.run("down", "-y")
    assert not raylets(worker)


def test_raylets_report_all_classes_and_agree_with_a_head_without_auth(make_cluster):
    limit = "RAY_max_resource_shapes_per_load_report"
    cluster = make_cluster(workers=1)
    (worker,) = cluster.worker_hosts
    worker.export(**{limit: 500})
    cluster.up()
    cluster.wait_for_workers(1)
    (on_head,), (on_worker,) = ray_starts(cluster.head), ray_starts(worker)
    assert (on_head["env"][limit], on_worker["env"][limit]) == ("-1", "500")
    assert "RAY_AUTH_MODE" not in on_head["env"]
    assert on_worker["env"]["RAY_AUTH_MODE"] == "disabled"


def test_the_provider_conforms(make_cluster):
    cluster = make_cluster(workers=2)
    report = cluster.run("check-provider", "-y", expect=None)
    assert report.returncode == 0, report.stdout + report.stderr


def test_rays_coordinator_hands_out_hosts(make_cluster, network):
    cluster = make_cluster(workers=3, min_workers=1, max_workers=2)
    off, worker, spare = cluster.worker_hosts
    off.power_off()
    address, in_use = start_coordinator(network, [cluster.head, off, worker, spare])
    cluster.change(provider={"type": "local", "coordinator_address": address})

    cluster.up()
    cluster.wait_for_workers(1)
    assert in_use() == {cluster.head.ip, worker.ip}
    assert cluster.run("get-worker-ips", "-n", "other", expect=None).stdout.strip() == ""

    auth = cluster.config["auth"]
    cluster.change(auth={**auth, "ssh_user": "stranger"})
    assert "Permission denied" in cluster.run("down", "-y", expect=1).stderr
    assert in_use() == {cluster.head.ip, worker.ip}

    cluster.change(auth=auth)
    cluster.run("down", "-y")
    assert not in_use()
    assert not raylets(worker) + raylets(cluster.head)


def test_workers_join_although_node_updaters_are_disabled(make_cluster):
    cluster = make_cluster(workers=1)
    cluster.config["provider"]["disable_node_updaters"] = True
    cluster.save()
    cluster.up()
    cluster.wait_for_workers(1)
