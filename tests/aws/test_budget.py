"""A budget on AWS, where the head's role or the user may be unable to read prices."""

import json
import threading
from pathlib import Path
from typing import Any

from aws.moto_cloud import OLD_IMAGE, Call, Proxy, machines
from aws.provider import cluster_file
from aws.test_cluster import Datacentre
from aws.test_setup import price_list
from support.cluster import Cluster
from support.hosts import GATEWAY, USER, Hosts
from support.paths import ray_bin
from support.program import wait_for
from support.ray_cluster import RAY_SETTINGS

DENIED = 400, '{"__type": "AccessDeniedException"}'


def instance_type_of(call: Call) -> str:
    [wanted] = [one for one in call.parameters["Filters"] if one["Field"] == "instanceType"]
    return str(wanted["Value"])


def with_gpu_type(config: dict[str, Any]) -> dict[str, Any]:
    node_config = {"InstanceType": "p4d.24xlarge", "ImageId": OLD_IMAGE}
    config["available_node_types"]["gpu"] = {"resources": {}, "node_config": node_config}
    return config | {"max_price_per_hour": 1}


def test_up_names_the_types_without_a_price_and_asks_for_all_at_once(
    proxy: Proxy, tmp_path: Path
) -> None:
    all_asked = threading.Barrier(2, timeout=60)

    def answer(call: Call) -> tuple[int, str]:
        all_asked.wait()
        is_known = instance_type_of(call) == "m5.large"
        return price_list(("OnDemand", "0.096")) if is_known else DENIED

    proxy.rules["GetProducts"] = answer
    said = Cluster(tmp_path, with_gpu_type(cluster_file())).run("up", "--dry-run").stderr
    [warning] = [line for line in said.splitlines() if "max_price_per_hour" in line]
    assert "gpu is not launched" in warning
    assert "allow pricing:GetProducts or set price_per_hour" in warning


def test_a_head_that_cannot_read_prices_holds_the_budget_with_those_from_up(
    proxy: Proxy, tmp_path: Path
) -> None:
    def answer(call: Call) -> tuple[int, str]:
        is_head = "Credential=head/" in call.request.headers["Authorization"]
        is_known = instance_type_of(call) == "m5.large"
        return price_list(("OnDemand", "0.4")) if is_known and not is_head else DENIED

    proxy.rules["GetProducts"] = answer
    small = "--object-store-memory=100000000"
    config = with_gpu_type(cluster_file(listing_lag_s=5)) | {
        "auth": {"ssh_user": USER},
        "setup_commands": [],
        "head_setup_commands": [],
        "head_start_ray_commands": [
            f"ray start --head --port=6379 --include-dashboard=false {small}"
        ],
        "worker_start_ray_commands": [f"ray start --address=$RAY_HEAD_IP:6379 {small}"],
    }
    config["available_node_types"]["worker"]["min_workers"] = 3
    config["available_node_types"]["gpu"]["min_workers"] = 1
    environment = RAY_SETTINGS | {
        "AWS_ENDPOINT_URL": f"http://{GATEWAY}:{proxy.port}",
        "AWS_ACCESS_KEY_ID": "head",
        "AWS_SECRET_ACCESS_KEY": "head",
    }
    with Hosts(path=[ray_bin()], environment=environment) as network:
        datacentre = Datacentre(proxy, network, config["cluster_name"])
        with Cluster(tmp_path, config) as cluster:
            head = next(iter(datacentre.hosts.values()))
            wait_for("a worker", cluster.joined_workers, interval=1)
            status = cluster.status()
            assert (status["price_per_hour"], status["unpriced_nodes"]) == (0.8, 0)
            launched = machines(config["cluster_name"]).values()
            assert [machine["InstanceType"] for machine in launched] == ["m5.large"] * 2
            assert any("not launched: gpu" in one for one in cluster.json("why")["problems"])
            on_head = json.loads((head.home / "ray_bootstrap_config.yaml").read_text())
            assert not any(
                "price_per_hour" in one for one in on_head["available_node_types"].values()
            )

            # An `up` that finds no price leaves the head those of the last one.
            proxy.rules["GetProducts"] = lambda _: DENIED
            for cached in (cluster.state_dir / "aws-prices").iterdir():
                cached.unlink()
            assert cluster.up()["steps"] == []
