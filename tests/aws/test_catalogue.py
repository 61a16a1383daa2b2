"""Sizes, prices and offerings for the commands that need no cluster."""

import json

import pytest
from aws.market import ZONES, Market, instance_types, list_price
from aws.moto_cloud import ARM_IMAGE, OLD_IMAGE, client, refusal
from aws.provider import cluster_file, family_file
from support.cluster import Cluster

DENIED = refusal("UnauthorizedOperation", 403)


@pytest.fixture
def market(proxy):
    return Market(proxy)


def offerings(cluster):
    return {one["id"]: one for one in cluster.json("offerings")["offerings"]["worker"]}


def names(tmp_path, image=OLD_IMAGE, **family):
    cluster = Cluster(tmp_path, family_file(image, **family) | {"cluster_name": "one-cache"})
    return {one["instance_type"] for one in offerings(cluster).values()}


def go_offline(cluster):
    """Ages every cached answer, and takes the credentials away."""
    for path in cluster.state_dir.glob("aws-*/*.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"fetched": 0}))
    del cluster.env["AWS_ACCESS_KEY_ID"], cluster.env["AWS_SECRET_ACCESS_KEY"]


def test_the_whole_catalogue_takes_a_few_dozen_calls_however_many_families_share_it(
    market, tmp_path
):
    config = family_file(instance_types=["*"], markets=["spot", "on_demand"])
    types = config["available_node_types"]
    types["gpu"] = types["worker"] | {"min_gpus": 1}
    types["arm"] = types["worker"] | {"node_config": {"ImageId": ARM_IMAGE}}
    cluster = Cluster(tmp_path, config)
    listed = offerings(cluster)
    assert len(instance_types()) > 1000
    assert len(listed) > 3000
    assert len(market.lookups()) <= 36
    one = listed[f"m6i.xlarge/{ZONES[1]}/spot"]
    assert one["price_per_hour"] == market.spot_price("m6i.xlarge", ZONES[1])
    assert one["price_per_cpu_hour"] == pytest.approx(one["price_per_hour"] / 4, abs=1e-6)
    assert one["resources"] == {"CPU": 4, "memory": int(16 * 2**30 * 0.7)}
    assert listed[f"m6i.xlarge/{ZONES[1]}/on_demand"]["price_per_hour"] == list_price("m6i.xlarge")

    before = len(market.lookups())
    assert offerings(cluster) == listed
    assert market.lookups()[before:] == ["DescribeInstanceTypes"], "only the head's"
    go_offline(cluster)
    assert offerings(cluster) == listed


def test_a_family_has_what_suits_its_image_and_its_bounds(market, tmp_path):
    sixth = ["m6*.large"]
    assert names(tmp_path, instance_types=sixth) >= {"m6i.large", "m6a.large"}
    assert "m6g.large" not in names(tmp_path, instance_types=sixth)
    assert names(tmp_path, ARM_IMAGE, instance_types=sixth) == {"m6g.large", "m6gd.large"}
    assert names(tmp_path, instance_types=["c6i.*"], min_cpus=96) == {
        "c6i.24xlarge",
        "c6i.32xlarge",
    }
    assert names(tmp_path, instance_types=["c6i.metal"]) == {"c6i.metal"}
    assert names(tmp_path, gpu_models=["t4"], min_gpus=2) == {"g4dn.12xlarge"}
    small = names(tmp_path, max_cpus=2, min_memory_gib=8, max_memory_gib=8)
    assert "m5.large" in small
    assert not any(name.startswith("t") for name in small)
    assert names(tmp_path, instance_types=["t3.*"], min_cpus=8) == {"t3.2xlarge"}


def test_work_waits_while_spot_costs_as_much_as_on_demand(market, tmp_path):
    market.spot_prices = {f"m5.large/{zone}/spot": list_price("m5.large") for zone in ZONES}
    cluster = Cluster(tmp_path, family_file(instance_types=["m5.large"], markets=["spot"]))
    assert all("as much as on demand" in one["withheld"] for one in offerings(cluster).values())
    plan = cluster.json("plan", "--demand", "3 x {CPU: 2}")
    assert (plan["launch"], plan["unplaced"][0]["cause"]) == ({}, "back_off")


def test_machines_that_would_disappoint_must_be_named(market, tmp_path):
    unusual = {"g6f.large", "g4ad.xlarge", "dl1.24xlarge", "t1.micro", "x2idn.32xlarge"}
    assert names(tmp_path, instance_types=["*"]).isdisjoint(unusual)
    assert "g6f.large" not in names(tmp_path, gpu_models=["L4"])
    assert "g4ad.xlarge" in names(tmp_path, gpu_models=["Radeon*"])
    assert names(tmp_path, instance_types=["g6f", "g4ad", "dl1", "t1", "x*"]) >= unusual


def test_a_familys_zones_are_those_of_its_subnets(market, tmp_path):
    filters = [{"Name": "availability-zone", "Values": [ZONES[2]]}]
    subnet = client("ec2").describe_subnets(Filters=filters)["Subnets"][0]["SubnetId"]
    config = family_file(instance_types=["m5.large"])
    config["available_node_types"]["worker"]["node_config"]["SubnetIds"] = [subnet]
    assert list(offerings(Cluster(tmp_path, config))) == [f"m5.large/{ZONES[2]}/on_demand"]


def test_up_refuses_a_family_that_matches_nothing(market, tmp_path):
    cluster = Cluster(tmp_path, family_file(instance_types=["m6g.*"]))
    assert "architecture of its image" in cluster.run("up", "-y", expect=2).stderr
    assert market.granted == []


def test_a_plan_keys_its_launches_by_type_and_meets_selectors(market, tmp_path):
    config = family_file(instance_types=["m6i.*", "c7*"], markets=["spot", "on_demand"])
    plan = Cluster(tmp_path, config).json("plan", "--demand", "400 x {CPU: 16}")
    bought = plan["launch_offerings"]["worker"]
    assert plan["launch"] == {"worker": sum(bought.values())}
    assert len(bought) >= 3
    assert all(offering.endswith("/spot") for offering in bought)
    assert plan["price_per_hour"] == pytest.approx(
        sum(market.spot_price(*id_.split("/")[:2]) * count for id_, count in bought.items())
    )


@pytest.fixture
def stock(tmp_path):
    (tmp_path / "work.yaml").write_text("work: [{tasks: 8, resources: {GPU: 1}, seconds: 3600}]")
    return Cluster(tmp_path, cluster_file({"InstanceType": "g4dn.12xlarge"}))


def test_a_stock_file_gets_real_answers_and_keeps_them_offline(market, stock, tmp_path):
    def answers():
        plan = stock.json("plan", "--demand", "8 x {GPU: 1}")
        [result] = stock.json("simulate", "--workload", tmp_path / "work.yaml")["results"]
        return plan["launch"], plan["price_per_hour"], result["node_types"]["worker"]["peak"]

    expected = {"worker": 2}, pytest.approx(2 * list_price("g4dn.12xlarge")), 2
    assert answers() == expected
    assert "CPU: 48, GPU: 4" in stock.run("up", "--dry-run").stdout
    go_offline(stock)
    assert answers() == expected
    assert "using what was looked up" in stock.run("plan", "--demand", "1 x {GPU: 1}").stderr


def test_without_the_facts_no_figure_is_guessed(proxy, stock, tmp_path):
    proxy.rules["DescribeInstanceTypes"] = lambda _: DENIED
    planned = stock.run("plan", "--demand", "8 x {GPU: 1}")
    assert "UnauthorizedOperation" in planned.stderr
    assert "has not described worker" in planned.stdout
    assert "Nothing to launch" not in planned.stdout
    simulated = stock.run("simulate", "--workload", tmp_path / "work.yaml", expect=2)
    assert "is unknown. Give credentials" in simulated.stderr
    assert simulated.stdout == ""


@pytest.mark.parametrize(
    ("node_config", "said"),
    [
        ({"InstanceTyp": "m5.large"}, "Did you mean 'InstanceType'?"),
        ({"BlockDeviceMappings": [{"Ebs": {"VolumeSize": "100GB"}}]}, "expects a whole number"),
        ({"BlockDeviceMappings": {"DeviceName": "/dev/sda1"}}, "expects a list"),
        ({"VolumeSize": 100}, "belongs under node_config.BlockDeviceMappings[].Ebs"),
        ({"min_workers": 1}, "belongs beside node_config"),
    ],
)
def test_validate_catches_a_bad_parameter_offline(proxy, tmp_path, node_config, said):
    cluster = Cluster(tmp_path, cluster_file(node_config))
    assert said in cluster.run("validate", expect=2).stderr
    assert said in cluster.run("up", "-y", expect=2).stderr
    assert proxy.calls == []


def test_validate_takes_every_parameter_that_botocore_knows(tmp_path):
    def sample(shape):
        if shape.type_name == "structure":
            return {name: sample(member) for name, member in shape.members.items()}
        if shape.type_name == "list":
            return [sample(shape.member)]
        return {"integer": 1, "boolean": True}.get(shape.type_name, "text")

    model = client("ec2").meta.service_model.operation_model("RunInstances")
    done = Cluster(tmp_path, cluster_file(sample(model.input_shape))).run("validate", "--json")
    # A later botocore may know more, and those are warnings.
    assert json.loads(done.stdout)["errors"] == []
