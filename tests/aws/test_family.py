"""A family on EC2: shortages, quotas, and one run from `up` to `down` with real Ray."""

import json
import threading

from aws.datacentre import Datacentre
from aws.market import ZONES, Market
from aws.moto_cloud import machines, states
from aws.provider import family_file, prepared
from support.cluster import Cluster
from support.hosts import GATEWAY, USER, Hosts
from support.paths import ray_bin
from support.program import wait_for
from support.ray_cluster import RAY_SETTINGS

SMALL = "--object-store-memory=100000000"
JOB = """
import json, sys, ray
ray.init("auto")
@ray.remote(num_cpus=2, label_selector=json.loads(sys.argv[1]))
def where():
    return ray.get_runtime_context().get_node_labels()
print("labels", json.dumps(ray.get(where.remote())))
"""


def test_a_quota_that_refuses_a_launch_gives_as_many_as_it_allows(proxy):
    provider = prepared()
    Market(proxy).quota["on_demand"] = 23
    result = provider.launch(30)
    assert len(result["instances"]) == len(machines(provider.name)) == 11
    assert result["shortfall"]["kind"] == "quota"
    assert len(proxy.sent("RunInstances")) <= 6


def test_real_ray_gets_the_machines_that_it_selects_past_shortages(proxy, tmp_path):
    config = family_file(instance_types=["m6i.*", "c6i.*"], markets=["spot", "on_demand"]) | {
        "auth": {"ssh_user": USER},
        "setup_commands": [],
        "head_setup_commands": [],
        "head_start_ray_commands": [
            f"ray start --head --port=6379 --include-dashboard=false {SMALL}"
        ],
        "worker_start_ray_commands": [f"ray start --address=$RAY_HEAD_IP:6379 {SMALL}"],
    }
    config["provider"] |= {"listing_lag_s": 5, "cache_stopped_nodes": True}
    config["available_node_types"]["head"]["resources"] = {"CPU": 0}
    name = config["cluster_name"]
    environment = RAY_SETTINGS | {
        "AWS_ENDPOINT_URL": f"http://{GATEWAY}:{proxy.port}",
        "AWS_ACCESS_KEY_ID": "head",
        "AWS_SECRET_ACCESS_KEY": "head",
    }
    (tmp_path / "job.py").write_text(JOB)

    def labels_for(selector):
        done = cluster.run("submit", tmp_path / "job.py", "--", json.dumps(selector), timeout=240)
        return json.loads(done.stdout.partition("labels ")[2].splitlines()[0])

    with Hosts(path=[ray_bin()], environment=environment) as network:
        Datacentre(proxy, network, name, sells_spot=True)
        market = Market(proxy)
        market.sold_out = [f"c6i.large/{ZONES[1]}/spot"]
        may_list = threading.Event()
        list_zones = proxy.rules["DescribeInstanceTypeOfferings"]

        def slow_for_the_head(call):
            if "Credential=head/" in call.request.headers["Authorization"]:
                may_list.wait(240)
            return list_zones(call)

        proxy.rules["DescribeInstanceTypeOfferings"] = slow_for_the_head
        with Cluster(tmp_path, config) as cluster:
            # The daemon runs, and says what it waits for, before the catalogue has come.
            wait_for("a status", lambda: "has not listed" in str(cluster.json("why")["problems"]))
            may_list.set()

            labels = labels_for({"ray.io/availability-zone": ZONES[1]})
            assert market.refused == [f"c6i.large/{ZONES[1]}/spot"]
            assert market.granted[1:] == [f"m6i.large/{ZONES[1]}/spot"]
            assert labels.items() >= {
                ("ray.io/instance-type", "m6i.large"),
                ("ray.io/market-type", "spot"),
                ("ray.io/availability-region", "us-west-2"),
                ("ray.io/availability-zone", ZONES[1]),
            }

            wanted = {"ray.io/instance-type": "c6i.xlarge", "ray.io/market-type": "on-demand"}
            assert labels_for(wanted).items() >= wanted.items()
            workers = sorted(cluster.joined_workers(), key=lambda node: node["instance_type"])
            assert [(node["instance_type"], node["market"]) for node in workers] == [
                ("c6i.xlarge", "on_demand"),
                ("m6i.large", "spot"),
            ]
            assert f"worker: m6i.large/{ZONES[1]}/spot" in cluster.run("status").stdout
            listed = cluster.json("offerings")["offerings"]["worker"]
            assert {one["id"] for one in listed if one["nodes"]} == set(market.granted[1:])
        assert states(name) == ["stopped", "terminated", "terminated"]
