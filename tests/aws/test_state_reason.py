"""EC2's reason for ending a machine reaches the user."""

import json

from aws.hosted import hosted_file, hosting
from aws.lifecycle import KMS_REASON, RECLAIMED, Lifecycle, parse, put, unparse
from aws.moto_cloud import client, states
from support.cluster import Cluster
from support.program import wait_for

KMS_TEXT = f"{KMS_REASON[0]}: {KMS_REASON[1]}; if a disk is encrypted"


def test_up_says_why_ec2_ended_the_head(proxy, tmp_path):
    Lifecycle(proxy).ends_launches = KMS_REASON
    # Were `up` to wait out the lag, it would time out.
    cluster = Cluster(tmp_path, hosted_file(listing_lag_s=3600))
    said = cluster.run("up", "-y", expect=1).stderr
    assert "the head did not start: EC2 terminated i-" in said
    assert KMS_TEXT in said


def test_the_daemon_says_why_ec2_ended_a_worker(proxy, tmp_path):
    config = hosted_file({"InstanceMarketOptions": {"MarketType": "spot"}}, listing_lag_s=10)
    config["available_node_types"]["worker"]["min_workers"] = 1
    with hosting(proxy, config) as hosts:
        ec2, cluster = Lifecycle(proxy), Cluster(tmp_path, config)
        head = hosts[cluster.up()["head"]["id"]]
        [worker] = wait_for("a worker", cluster.joined_workers)
        ec2.ends_launches = KMS_REASON
        hosts[worker["instance_id"]].power_off()
        ec2.end(worker["instance_id"], RECLAIMED)

        wait_for("the back-off", lambda: KMS_TEXT in json.dumps(cluster.status()["node_types"]))
        log = (
            head.home / f".local/state/autoscaler/{config['cluster_name']}/daemon.log"
        ).read_text()
        assert log.count(f"EC2 terminated {worker['instance_id']}: {RECLAIMED[0]}") == 1
        wait_for("the worker's record to go", lambda: len(cluster.status()["nodes"]) == 1)


def test_the_reason_of_an_earlier_stop_does_not_condemn_a_restarted_head(proxy, tmp_path):
    # A restart changes the public address, which the test host would not follow.
    config = hosted_file(cache_stopped_nodes=True, listing_lag_s=3600, use_internal_ips=True)
    with hosting(proxy, config):
        cluster = Cluster(tmp_path, config)
        head = cluster.up()["head"]["id"]
        client("ec2").stop_instances(InstanceIds=[head])
        stale_listings = []

        def start(call):
            stale_listings.extend(range(6))
            return call.forward()

        def describe(call):
            status, text = call.forward()
            if not stale_listings or "Credential=test" not in call.request.headers["Authorization"]:
                return status, text
            stale_listings.pop()
            if "running" in call.parameters.values():
                return status, "<DescribeInstancesResponse/>"
            root = parse(text)
            for item in root.findall(".//instancesSet/item"):
                put(item, "<instanceState><name>stopped</name></instanceState>")
                put(
                    item, "<stateReason><code>Client.InstanceInitiatedShutdown</code></stateReason>"
                )
            return status, unparse(root)

        proxy.rules |= {"StartInstances": start, "DescribeInstances": describe}
        assert cluster.up()["head"]["id"] == head
        assert proxy.sent("StartInstances")
        assert states(config["cluster_name"]) == ["running"]
