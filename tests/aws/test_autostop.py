"""A head on EC2 removes its workers and then itself."""

from aws.hosted import hosted_file, hosting
from aws.moto_cloud import states
from support.cluster import Cluster
from support.program import wait_for


def test_the_head_goes_last(proxy, tmp_path):
    config = hosted_file() | {"autostop_minutes": 60}
    config["available_node_types"]["worker"]["min_workers"] = 2
    with hosting(proxy, config), Cluster(tmp_path, config) as cluster:
        head = cluster.json("get-head-ip")["id"]
        wait_for("two workers", lambda: len(cluster.joined_workers()) == 2)
        config["autostop_minutes"] = 0.1
        cluster.save()
        cluster.up()
        name = config["cluster_name"]
        wait_for("autostop", lambda: states(name) == ["terminated"] * 3, interval=0.5)
        *earlier, last = proxy.sent("TerminateInstances")
        assert [id_ for id_ in last.values() if id_.startswith("i-")] == [head]
        assert all(head not in call.values() for call in earlier)
