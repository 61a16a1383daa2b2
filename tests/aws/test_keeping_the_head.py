"""What makes `up` replace a head, and what must not."""

import pytest
from aws.hosted import hosted_file, hosting
from aws.lifecycle import parse, unparse
from aws.moto_cloud import ARM_IMAGE, REGION, client, machines, reset_account, states
from aws.provider import Provider, ProviderError, cluster_file
from support.cluster import Cluster
from support.program import wait_for


@pytest.fixture(autouse=True)
def own_account(new_account):
    """Other tests count on one subnet a zone."""
    yield
    reset_account()


def public_subnet(zone, cidr, vpc=None):
    ec2 = client("ec2")
    if not vpc:
        [default] = [one for one in ec2.describe_vpcs()["Vpcs"] if one["IsDefault"]]
        vpc = default["VpcId"]
    made = ec2.create_subnet(VpcId=vpc, CidrBlock=cidr, AvailabilityZone=REGION + zone)
    subnet = made["Subnet"]["SubnetId"]
    ec2.modify_subnet_attribute(SubnetId=subnet, MapPublicIpOnLaunch={"Value": True})
    return subnet


def reverse_subnets(call):
    status, text = call.forward()
    root = parse(text)
    subnets = root.find("subnetSet")
    subnets[:] = reversed(subnets)
    return status, unparse(root)


def disturb_subnets(proxy):
    """Someone adds a subnet, and another VPC, which EC2 now lists first."""
    public_subnet("a", "172.31.201.0/24")
    vpc = client("ec2").create_vpc(CidrBlock="10.7.0.0/16")["Vpc"]["VpcId"]
    for number, zone in enumerate("abcd"):
        public_subnet(zone, f"10.7.{number}.0/24", vpc)
    proxy.rules["DescribeSubnets"] = reverse_subnets


def set_tags(config, team):
    tags = [{"ResourceType": "instance", "Tags": [{"Key": "team", "Value": team}]}]
    for node_type in config["available_node_types"].values():
        node_type["node_config"] = node_type["node_config"] | {"TagSpecifications": tags}


def replaces(steps):
    return [step for step in steps if step.startswith(("remove", "replace", "launch", "create"))]


def prepare(config):
    provider = Provider(config)
    provider.prepare()
    return provider


def test_other_subnets_and_tags_replace_nothing(proxy, tmp_path):
    spare = public_subnet("a", "172.31.200.0/24")
    config = hosted_file()
    config["available_node_types"]["worker"]["min_workers"] = 1
    set_tags(config, "red")
    with hosting(proxy, config), Cluster(tmp_path, config) as cluster:
        wait_for("a worker", cluster.joined_workers)
        disturb_subnets(proxy)
        assert cluster.up()["steps"] == []

        client("ec2").delete_subnet(SubnetId=spare)
        set_tags(config, "blue")
        cluster.save()
        assert cluster.up()["steps"] == ["send the cluster file to the head"]
        assert states(config["cluster_name"]) == ["running"] * 2

        named = public_subnet("b", "172.31.202.0/24")
        config["available_node_types"]["worker"]["node_config"]["SubnetIds"] = [named]
        cluster.save()
        [step] = replaces(cluster.up("--dry-run")["steps"])
        assert step.startswith("replace 1 outdated worker")
        config["available_node_types"]["head"]["node_config"]["SubnetIds"] = [named]
        cluster.save()
        assert cluster.up("--dry-run")["steps"][0].startswith("remove the head")


def test_a_head_from_before_the_machine_hash_is_judged_by_its_copy_of_the_file(proxy, tmp_path):
    public_subnet("a", "172.31.200.0/24")
    config = hosted_file()
    set_tags(config, "red")
    node_config = config["available_node_types"]["head"]["node_config"]
    with hosting(proxy, config) as hosts, Cluster(tmp_path, config) as cluster:
        [(head, host)] = hosts.items()
        new_tags = [{"Key": "autoscaler-machine-config"}, {"Key": "autoscaler-subnets"}]
        client("ec2").delete_tags(Resources=[head], Tags=new_tags)
        disturb_subnets(proxy)

        node_config["EbsOptimized"] = True
        cluster.save()
        assert cluster.up("--dry-run")["steps"][0].startswith("remove the head")
        del node_config["EbsOptimized"]
        set_tags(config, "blue")
        cluster.save()

        copy = host.home / "ray_bootstrap_config.yaml"
        away = copy.rename(host.home / "away")
        assert f"cannot tell whether the head {head}" in cluster.run("up", "-y", expect=1).stderr
        away.rename(copy)

        done = cluster.up()
        assert (done["head"]["id"], replaces(done["steps"])) == (head, [])
        # The copy on the head has changed, so only the new tags can vouch for it now.
        del proxy.rules["DescribeSubnets"]
        assert cluster.up()["steps"] == []


def test_an_edit_of_the_zones_chooses_again_in_the_heads_vpc(proxy):
    config = cluster_file(availability_zone=f"{REGION}a")
    first = prepare(config)
    first.launch(1, kind="head")
    disturb_subnets(proxy)
    assert prepare(config).node_config() == first.node_config()

    config["provider"]["availability_zone"] = f"{REGION}b"
    [subnet] = prepare(config).node_config()["SubnetIds"]
    [chosen] = client("ec2").describe_subnets(SubnetIds=[subnet])["Subnets"]
    [head] = machines(first.name).values()
    assert (chosen["AvailabilityZone"], chosen["VpcId"]) == (f"{REGION}b", head["VpcId"])

    client("ec2").delete_subnet(SubnetId=subnet)
    with pytest.raises(ProviderError, match=f"Until `down`, it must also be in {head['VpcId']}"):
        prepare(config)


def test_stopped_machines_are_reused_after_a_change_of_subnets_or_tags(proxy):
    public_subnet("a", "172.31.200.0/24")
    config = cluster_file(cache_stopped_nodes=True, availability_zone=f"{REGION}a")
    first = prepare(config)
    head, worker = first.launch_ids(1, kind="head"), first.launch_ids(1)
    first.terminate(head + worker)
    disturb_subnets(proxy)
    set_tags(config, "blue")
    later = prepare(config)
    assert (later.launch_ids(1, kind="head"), later.launch_ids(1)) == (head, worker)
    assert [one["tags"]["team"] for one in later.list()] == ["blue"] * 2

    later.terminate(worker)
    config["provider"]["availability_zone"] = f"{REGION}b"
    assert prepare(config).launch_ids(1) != worker


@pytest.mark.parametrize(
    ("edit", "status", "message"),
    [
        ({"InstanceType": "m6g.large"}, 2, "m6g.large is arm64, but its ImageId ami-0000000a"),
        (
            {"ImageId": ARM_IMAGE},
            2,
            f"m5.large is x86_64, but its ImageId {ARM_IMAGE} is for arm64",
        ),
        ({"InstanceType": "m6g.large", "ImageId": ARM_IMAGE}, 1, "set AUTOSCALER_HEAD_PACKAGE"),
    ],
    ids=["type", "image", "program"],
)
def test_a_head_of_the_wrong_architecture_is_refused_before_anything_changes(
    proxy, tmp_path, edit, status, message
):
    config = hosted_file()
    with hosting(proxy, config):
        prepare(config).launch(1, kind="head")
        config["available_node_types"]["head"]["node_config"] |= edit
        proxy.calls.clear()
        for name in (config["cluster_name"], "without-a-head"):
            said = Cluster(tmp_path, config).run("up", "-y", "-n", name, expect=status).stderr
            assert "node type head: " in said
            assert message in said
        assert all(call.action.startswith(("Describe", "Get")) for call in proxy.calls)
