"""Listed hosts on which somebody else runs Ray, with a stand-in for Ray."""

import json

import pytest
from support.program import wait_for
from support.ssh_cluster import (
    SshCluster,
    daemons,
    install_stand_ins,
    monitors,
    raylets,
    recorded_calls,
    start_coordinator,
)

NOT_OURS = "runs a Ray that is not this cluster's"


def processes(*hosts):
    return [raylets(host) + monitors(host) + daemons(host) for host in hosts]


def test_hosts_that_another_cluster_has_taken_are_left_alone(make_cluster, network, tmp_path):
    cluster = make_cluster(workers=2)
    taken = cluster.worker_hosts
    cluster.up()
    cluster.wait_for_workers(2)
    cluster.run("stop-daemon")
    for host in taken:
        host.run("bin/ray stop")
    other = SshCluster(tmp_path / "other", network, taken, cluster_name="other")
    other.up()
    other.wait_for_workers(1)
    before = processes(*taken)

    for flags in (["--workers-only"], []):
        said = cluster.run("down", "-y", *flags).stderr
        assert all(f"left Ray running on {host.ip}: it is another" in said for host in taken)
    assert not raylets(cluster.head)
    assert processes(*taken) == before

    # These have the same head too.
    assert "it is another cluster's" in other.run("down", "-y", "-n", "mistyped").stderr
    other.run("check-provider", "-y", expect=None)
    assert processes(*taken) == before


def test_a_head_is_stopped_only_on_evidence(make_cluster):
    cluster = make_cluster(workers=1)
    head, (worker,) = cluster.head, cluster.worker_hosts
    installed = head.home / "ray_bootstrap_config.yaml"
    cluster.up()
    cluster.wait_for_workers(1)
    cluster.run("stop-daemon")
    for folder in (head.disk, cluster.path.parent):
        (folder / "ray" / "cluster-test.state").unlink()
    cluster.run("down", "-y")
    assert processes(head, worker) == [[], []]

    # The file that names the cluster is still on the head.
    head.run("bin/ray start --head")
    worker.run(f"bin/ray start --address={head.ip}:6379")
    by_hand = processes(head, worker)
    assert "nothing shows that this cluster started it" in cluster.run("down", "-y").stderr
    assert processes(head, worker) == by_hand
    for flags in (["--dry-run"], ["-y"]):
        assert f"{head.ip} {NOT_OURS}" in cluster.run("up", *flags, expect=1).stderr
    assert processes(head, worker) == by_hand
    head.run("bin/ray stop")

    # As `ray up` would take the head for another cluster.
    cluster.up("--min-workers=0")
    cluster.run("stop-daemon")
    installed.write_text(json.dumps({"cluster_name": "other"}))
    head.run("bin/ray stop; bin/ray start --head")
    others = processes(head)
    assert "it is another cluster's" in cluster.run("down", "-y").stderr
    assert monitors(head)
    assert processes(head) == others


def test_a_worker_without_rays_variables_is_known_by_the_address_it_joined(make_cluster):
    start = "env -u RAY_HEAD_IP ray start --address=$RAY_HEAD_IP:6379"
    cluster = make_cluster(workers=1, worker_start_ray_commands=[start])
    cluster.up()
    cluster.wait_for_workers(1)
    assert "left Ray" not in cluster.run("down", "-y").stderr
    assert not raylets(cluster.worker_hosts[0])


def start_another_cluster(network, *workers):
    """By hand, with a head of its own, which it gives."""
    head = install_stand_ins(network.start())
    head.run("bin/ray start --head")
    for worker in workers:
        worker.run(f"bin/ray start --address={head.ip}:6379")
    return head


def why(cluster):
    return " ".join(cluster.run("why").stdout.split())


def test_a_host_with_another_ray_is_passed_over_until_it_is_free(make_cluster, network):
    cluster = make_cluster(workers=2)
    taken, free = cluster.worker_hosts
    other_head = start_another_cluster(network, taken)
    theirs = raylets(taken)
    cluster.up()
    wait_for("the free host", lambda: cluster.joined_ips() == {free.ip})
    wait_for("the reason", lambda: f"{taken.ip} {NOT_OURS}" in why(cluster))
    assert f"of the cluster at {other_head.ip}:6379" in why(cluster)
    assert raylets(taken) == theirs
    assert len(recorded_calls(taken, "ray")) == 1

    taken.run("bin/ray stop")
    cluster.wait_for_workers(2)


@pytest.mark.parametrize("role", ["head", "worker"])
def test_a_ray_that_starts_during_the_setup_is_not_ended(make_cluster, network, role):
    other_head = start_another_cluster(network)
    wait = "touch waiting; until [ -e go ]; do sleep 0.1; done"
    cluster = make_cluster(workers=1, **{f"{role}_setup_commands": [wait]})
    host = cluster.head if role == "head" else cluster.worker_hosts[0]
    with cluster.background("up", "-y") as up:
        wait_for("the setup", (host.home / "waiting").exists)
        host.run(f"bin/ray start --address={other_head.ip}:6379; touch go")
        theirs = raylets(host)
        assert up.wait() == (1 if role == "head" else 0)
    if role == "worker":
        wait_for("the failure", lambda: NOT_OURS in cluster.failures())
    cluster.run("down", "-y")
    assert raylets(host) == theirs != []


def test_only_our_raylet_is_ended_on_a_host_that_has_two(make_cluster, network):
    cluster = make_cluster(workers=1)
    head, (worker,) = cluster.head, cluster.worker_hosts
    cluster.up()
    cluster.wait_for_workers(1)
    ours = raylets(head), raylets(worker)
    start_another_cluster(network, head, worker)
    theirs = [set(raylets(host)) - set(pids) for host, pids in zip((head, worker), ours)]

    assert NOT_OURS in cluster.run("up", "-y", "--restart-only", expect=1).stderr
    cluster.run("kill-random-node", "-y")
    assert set(raylets(worker)) == theirs[1]
    cluster.wait_for_workers(0)
    cluster.run("down", "-y")
    assert [set(raylets(host)) for host in (head, worker)] == theirs
    assert not head.pids("^gcs_server")


def test_up_leaves_the_head_of_another_cluster_alone(make_cluster, network, tmp_path):
    cluster = make_cluster(workers=0)
    cluster.up()
    before = processes(cluster.head)
    other = SshCluster(tmp_path / "other", network, [cluster.head], cluster_name="other")
    assert NOT_OURS in other.run("up", "-y", expect=1).stderr
    assert "head of the cluster test" in other.run("up", "-y", "--no-restart", expect=1).stderr
    assert processes(cluster.head) == before
    assert cluster.up()["steps"] == []


def test_a_head_that_was_started_by_hand_can_be_adopted(make_cluster):
    cluster = make_cluster(workers=1)
    cluster.head.run("bin/ray start --head")
    by_hand = raylets(cluster.head)
    cluster.up("--no-restart")
    cluster.wait_for_workers(1)
    assert raylets(cluster.head) == by_hand


def test_a_coordinators_hosts_with_another_ray_are_handed_back(make_cluster, network):
    cluster = make_cluster(workers=2, min_workers=2, max_workers=2)
    head, (taken, free) = cluster.head, cluster.worker_hosts
    other_head = start_another_cluster(network, taken)
    theirs = processes(other_head, taken)
    address, in_use = start_coordinator(network, [other_head, head, taken, free])
    cluster.change(provider={"type": "local", "coordinator_address": address})
    cluster.up()
    wait_for("the free host", lambda: cluster.joined_ips() == {free.ip})
    wait_for("the reason", lambda: NOT_OURS in why(cluster))

    cluster.run("stop-daemon")
    free.run(f"bin/ray stop; bin/ray start --address={other_head.ip}:6379")
    usurper = raylets(free)
    assert f"left Ray running on {free.ip}" in cluster.run("down", "-y").stderr
    assert (processes(other_head, taken), raylets(free)) == (theirs, usurper)
    assert not raylets(head)
    assert not in_use()
