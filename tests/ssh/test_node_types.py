"""Listed hosts with `available_node_types`, with a stand-in for Ray."""

from support.program import wait_for
from support.ssh_cluster import lines_of, ray_starts, raylets


def set_types(cluster, **types):
    cluster.change(head_node_type="head", available_node_types={"head": {}, **types})


def test_the_only_worker_type_gets_every_host(make_cluster):
    cluster = make_cluster(workers=3, setup_commands=["! cat broken"])
    broken, *good = cluster.worker_hosts
    (broken.home / "broken").write_text("disk full")
    set_types(cluster, worker={"min_workers": 2})
    cluster.up()
    wait_for("the good hosts", lambda: cluster.joined_ips() == {host.ip for host in good})
    assert {node["node_type"] for node in cluster.joined_workers()} == {"worker"}
    assert cluster.up()["steps"] == []
    cluster.run("down", "-y")
    assert not any(raylets(host) for host in good)


def test_each_type_has_its_own_hosts_resources_and_commands(make_cluster):
    cluster = make_cluster(workers=3)
    small, first_gpu, second_gpu = cluster.worker_hosts
    del cluster.config["provider"]["worker_ips"]
    cpu = {"min_workers": 1, "node_config": {"worker_ips": [small.ip]}}
    gpu = {
        "resources": {"GPU": 2},
        "worker_setup_commands": ["echo drivers >>order"],
        "node_config": {"worker_ips": [first_gpu.ip, second_gpu.ip]},
    }
    set_types(cluster, cpu=cpu, gpu=gpu)
    cluster.up()
    wait_for("the minimum", lambda: cluster.joined_ips() == {small.ip})
    cluster.run("request", "--gpus=2")
    wait_for("a GPU host", lambda: cluster.joined_ips() == {small.ip, first_gpu.ip})
    (start,) = ray_starts(first_gpu)
    assert start["env"]["RAY_NODE_TYPE_NAME"] == "gpu"
    assert cluster.status()["usage"]["GPU"]["total"] == 2
    assert (lines_of(first_gpu.home / "order"), lines_of(small.home / "order")) == (["drivers"], [])

    gpu["node_config"]["worker_ips"] = [second_gpu.ip]
    cluster.save()
    cluster.up()
    wait_for("the other GPU host", lambda: cluster.joined_ips() == {small.ip, second_gpu.ip})
    wait_for("the first to be released", lambda: not raylets(first_gpu))
    cluster.run("down", "-y")
    assert not raylets(small) + raylets(second_gpu)
