from support.fetch import fetch
from support.hosts import Hosts
from support.program import wait_for
from support.replay import history_of, replay
from support.ssh_cluster import SshCluster, install_stand_ins


def test_why_the_page_and_the_metrics_are_within_reach(tmp_path):
    with Hosts() as network:
        head = network.start()
        install_stand_ins(head)
        cluster = SshCluster(tmp_path, network, [head])
        cluster.up()
        wait_for("the head", lambda: [n["cause"] for n in cluster.json("why")["nodes"]] == ["head"])

        ip = cluster.run("get-head-ip").stdout.strip()
        assert "autoscaler_active_nodes" in fetch(f"{ip}:44217", "/metrics")[1]
        assert fetch(f"{ip}:44218", "/")[0] is None
        with cluster.background("dashboard", "--port", 9200):
            wait_for("the page", lambda: "Why nodes stay" in fetch("127.0.0.1:9200", "/")[1])
        wait_for("the forwarding to end", lambda: fetch("127.0.0.1:9200", "/")[0] is None)


def test_the_history_is_replayed_from_the_head_and_after_down(tmp_path):
    with Hosts() as network:
        head = network.start()
        install_stand_ins(head)
        cluster = SshCluster(tmp_path, network, [head])
        cluster.up()
        wait_for(
            "a history", lambda: cluster.run("simulate", "--history", expect=None).returncode == 0
        )
        cluster.run("stop-daemon")
        from_head = replay(cluster)
        assert not history_of(cluster)
        cluster.run("down", "-y")
        assert replay(cluster) == from_head
