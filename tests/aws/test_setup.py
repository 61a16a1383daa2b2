"""What the first `up` finds or creates, and what the provider knows of node types."""

import json
import stat
from pathlib import Path

import pytest
from aws.market import product
from aws.moto_cloud import ARM_IMAGE, NEW_IMAGE, OLD_IMAGE, client, machines, refusal
from aws.provider import Provider, ProviderError, cluster_file, prepared
from support.program import autoscaler

SPOT = {"InstanceMarketOptions": {"MarketType": "spot"}}


def changes(proxy):
    return [call.action for call in proxy.calls if not call.action.startswith(("Describe", "Get"))]


def private_network():
    ec2 = client("ec2")
    vpc = ec2.create_vpc(CidrBlock="10.1.0.0/16")["Vpc"]["VpcId"]
    subnet = ec2.create_subnet(VpcId=vpc, CidrBlock="10.1.1.0/24", AvailabilityZone="us-west-2a")
    group = ec2.create_security_group(GroupName="own", Description="own", VpcId=vpc)
    return subnet["Subnet"]["SubnetId"], group["GroupId"]


def test_first_up_lists_then_creates_what_ray_would(new_account, proxy, tmp_path):
    rule = {"IpProtocol": "tcp", "FromPort": 443, "ToPort": 443}
    rule["IpRanges"] = [{"CidrIp": "10.0.0.0/8"}]
    provider = Provider(cluster_file(security_group={"IpPermissions": [rule]}))
    path = tmp_path / "cluster.yaml"
    path.write_text(json.dumps(provider.config))
    shown = autoscaler("up", path, "--dry-run")
    autoscaler("up", path, expect=None, stdin="n\n")
    planned = provider.prepare(dry_run=True)
    assert len(planned) == 4
    assert all(creation in shown.stdout + shown.stderr for creation in planned)
    assert changes(proxy) == []
    assert not (Path.home() / ".ssh").exists()

    assert provider.prepare() == planned
    key = Path.home() / ".ssh/ray-autoscaler_us-west-2.pem"
    assert provider.config["auth"]["ssh_private_key"] == str(key)
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    groups = client("ec2").describe_security_groups(
        GroupIds=provider.node_config()["SecurityGroupIds"]
    )
    [group] = groups["SecurityGroups"]
    assert group["GroupName"] == f"ray-autoscaler-{provider.name}"
    rules = {one.get("FromPort", -1): one for one in group["IpPermissions"]}
    assert sorted(rules) == [-1, 22, 443]
    assert [pair["GroupId"] for pair in rules[-1]["UserIdGroupPairs"]] == [group["GroupId"]]
    policies = client("iam").list_attached_role_policies(RoleName="ray-autoscaler-v1")
    names = {policy["PolicyName"] for policy in policies["AttachedPolicies"]}
    assert names == {"AmazonEC2FullAccess", "AmazonS3FullAccess"}

    first = provider.config
    proxy.calls.clear()
    assert provider.prepare() == []
    assert provider.config == first
    assert changes(proxy) == []


def test_only_the_head_gets_the_profile_once_ec2_knows_it(proxy):
    provider = prepared()
    unknown = refusal("InvalidParameterValue", message="Invalid IAM Instance Profile ARN")
    roleless = refusal("InvalidParameterValue", message='"arn" has no associated IAM Roles')
    proxy.first("RunInstances", lambda _: unknown, lambda _: roleless)
    [head] = provider.launch_ids(1, kind="head")
    [worker] = provider.launch_ids(1, node_type="head")
    held = machines(provider.name)
    assert held[head]["IamInstanceProfile"]["Arn"].endswith("/ray-autoscaler-v1")
    assert held[head]["SubnetId"] == provider.node_config()["SubnetIds"][0]
    assert "IamInstanceProfile" not in held[worker]


@pytest.mark.parametrize("code", ["InvalidGroup.NotFound", "InvalidKeyPair.NotFound"])
def test_the_head_waits_until_ec2_knows_a_new_group_or_key(proxy, code):
    provider = prepared(availability_zone="us-west-2a")
    proxy.first("RunInstances", *[lambda _: refusal(code)] * 3)
    assert provider.launch_ids(1, kind="head") == list(machines(provider.name))
    assert len({call["ClientToken"] for call in proxy.sent("RunInstances")}) == 1


def test_half_a_key_pair_is_passed_over():
    client("ec2").create_key_pair(KeyName="team")
    stray = Path.home() / ".ssh/team_key-1.pem"
    stray.parent.mkdir(exist_ok=True)
    stray.write_text("of another account")
    assert prepared(key_pair={"key_name": "team"}).node_config()["KeyName"] == "team_key-2"
    assert stray.read_text() == "of another account"


def test_images_are_looked_up_by_architecture_and_then_kept():
    name = "Deep Learning Base OSS Nvidia Driver GPU AMI (Ubuntu 22.04) not by Amazon"
    client("ec2").register_image(Name=name, Architecture="x86_64")
    graviton = {"ImageId": "latest_dlami", "InstanceType": "m6g.large"}
    assert prepared(graviton).node_config()["ImageId"] == ARM_IMAGE
    assert prepared({"ImageId": None}).node_config()["ImageId"] == NEW_IMAGE

    running = prepared()
    running.launch(1)
    later = Provider(cluster_file({"ImageId": None}) | {"cluster_name": running.name})
    later.prepare()
    assert later.node_config()["ImageId"] == OLD_IMAGE


def test_groups_choose_the_vpc_and_interfaces_bring_their_own():
    subnet, group = private_network()
    by_group = prepared({"SecurityGroupIds": [group]}, use_internal_ips=True)
    assert by_group.node_config("head")["SubnetIds"] == [subnet]
    [ours] = client("ec2").describe_security_groups(
        GroupIds=by_group.node_config("head")["SecurityGroupIds"]
    )["SecurityGroups"]
    assert group in str(ours["IpPermissions"])

    interface = {"DeviceIndex": 0, "SubnetId": subnet, "Groups": [group]}
    provider = prepared({"NetworkInterfaces": [interface]}, use_internal_ips=True)
    assert provider.prepare() == []
    provider.launch(1)
    [machine] = machines(provider.name).values()
    assert machine["NetworkInterfaces"][0]["SubnetId"] == subnet


def test_a_launch_template_fills_the_gaps():
    data = {"InstanceType": "c5.xlarge", "ImageId": NEW_IMAGE, "UserData": "aGk="}
    client("ec2").create_launch_template(LaunchTemplateName="base", LaunchTemplateData=data)
    template = {"LaunchTemplateName": "base", "Version": 1}
    provider = Provider(cluster_file({"LaunchTemplate": template, "InstanceType": None}))
    assert provider.describe()["resources"]["CPU"] == 4
    provider.prepare()
    assert "UserData" not in provider.node_config()
    provider.launch(1)
    [machine] = machines(provider.name).values()
    assert (machine["InstanceType"], machine["ImageId"]) == ("c5.xlarge", OLD_IMAGE)


def xml_sample(shape, values):
    """Every member of a reply's shape, under the names that AWS's own model gives them."""
    if shape.type_name == "list":
        members = [(shape.member.serialization["name"], shape.member)] * 2
    elif shape.type_name == "structure":
        members = [(member.serialization["name"], member) for member in shape.members.values()]
    else:
        return {"string": "a", "boolean": "true"}.get(shape.type_name, "3")
    return "".join(
        f"<{name}>{values.get(name) or xml_sample(member, values)}</{name}>"
        for name, member in members
    )


def test_every_setting_of_a_template_becomes_a_parameter_that_ec2_takes(proxy):
    model = client("ec2").meta.service_model
    from botocore.validate import validate_parameters

    subnet, group = private_network()
    values = {"subnetId": subnet, "groupId": group, "validUntil": "2030-01-02T03:04:05Z"}
    values["securityGroupIdSet"] = f"<item>{group}</item>" * 4
    data = xml_sample(model.shape_for("ResponseLaunchTemplateData"), values)
    versions = f"<item><launchTemplateData>{data}</launchTemplateData></item>"
    proxy.rules["DescribeLaunchTemplateVersions"] = lambda call: (
        200,
        f"<{call.action}Response><launchTemplateVersionSet>{versions}</launchTemplateVersionSet>"
        f"</{call.action}Response>",
    )
    template = {"LaunchTemplate": {"LaunchTemplateName": "all"}}
    settings = prepared(template, use_internal_ips=True).node_config()
    assert settings["NetworkInterfaces"][0]["Groups"] == [group, group]
    del settings["SubnetIds"]
    shape = model.operation_model("RunInstances").input_shape
    validate_parameters(settings | {"MinCount": 1, "MaxCount": 1}, shape)


def test_a_mistake_is_explained_and_creates_nothing(proxy):
    subnet, group = private_network()
    interfaces = [{"SubnetId": subnet, "Groups": [group]}]
    for config, message in [
        (cluster_file({"SubnetIds": ["subnet-0"]}), "worker: the subnet subnet-0 is not in this"),
        (cluster_file({"SubnetIds": [subnet]}), "set provider.use_internal_ips"),
        (cluster_file({"SecurityGroupIds": ["sg-0"]}), "no security group sg-0"),
        (cluster_file(availability_zone="eu-west-1a"), "no subnet will do"),
        (cluster_file({"NetworkInterfaces": [{"DeviceIndex": 0}]}), "needs a SubnetId and Groups"),
        (
            cluster_file({"NetworkInterfaces": interfaces, "SubnetId": subnet}),
            "cannot stand beside",
        ),
        (cluster_file({"LaunchTemplate": {"LaunchTemplateName": "none"}}), "worker: .*Template"),
        (cluster_file() | {"auth": {"ssh_user": "u", "ssh_private_key": "k"}}, "needs the KeyName"),
        (cluster_file(region="US West"), "must name a region"),
    ]:
        with pytest.raises(ProviderError, match=f"^invalid config: .*{message}"):
            Provider(config).prepare()
    assert changes(proxy) == []


def test_an_unknown_instance_type_is_named_but_does_not_stop_the_others():
    provider = prepared({"InstanceType": "m5.huge", "ImageId": None})
    with pytest.raises(ProviderError, match=r"invalid config: .*'m5\.huge' in us-west-2"):
        provider.describe()


def price_list(*offers):
    """A reply of GetProducts, from (market, dollars an hour)."""
    products = [product("m5.large", usd, market) for market, usd in offers]
    return 200, json.dumps({"PriceList": products})


def test_on_demand_prices_are_cached_and_outlive_a_refusal(proxy, tmp_path):
    provider = Provider(cluster_file())
    denied = provider.describe()
    assert denied["price"] is None
    assert denied["resources"]["CPU"] == 2
    assert "pricing:GetProducts" in denied["warnings"][0]

    refuse = proxy.rules["GetProducts"]
    proxy.rules["GetProducts"] = lambda _: price_list(("CapacityBlock", "9"), ("OnDemand", "0.096"))
    assert provider.describe()["price"] == 0.096
    asked = {one["Field"]: one["Value"] for one in proxy.sent("GetProducts")[-1]["Filters"]}
    assert (asked["instanceType"], asked["regionCode"]) == ("m5.large", "us-west-2")

    proxy.rules["GetProducts"] = refuse
    assert provider.describe()["warnings"] == []
    [cached] = (tmp_path / "state" / provider.name / "aws-prices").iterdir()
    cached.write_text(json.dumps(json.loads(cached.read_text()) | {"fetched": 0}))
    stale = provider.describe()
    assert stale["price"] == 0.096
    assert "old price" in stale["warnings"][0]


def test_a_spot_price_is_the_latest_of_the_dearest_configured_zone(proxy):
    assert Provider(cluster_file(SPOT)).describe()["price"] > 0
    history = "".join(
        f"<item><availabilityZone>us-west-2{zone}</availabilityZone><spotPrice>{price}</spotPrice>"
        f"<timestamp>2025-01-0{day}T00:00:00.000Z</timestamp></item>"
        for zone, day, price in [("a", 2, 0.03), ("a", 1, 0.9), ("b", 2, 0.04), ("c", 2, 0.5)]
    )
    proxy.rules["DescribeSpotPriceHistory"] = lambda call: (
        200,
        f"<{call.action}Response><spotPriceHistorySet>{history}</spotPriceHistorySet>"
        f"</{call.action}Response>",
    )
    provider = Provider(cluster_file(SPOT, availability_zone="us-west-2a,us-west-2b"))
    assert provider.describe()["price"] == 0.04


def test_a_price_in_the_file_needs_no_call(proxy):
    config = cluster_file()
    config["available_node_types"]["worker"]["price_per_hour"] = 1.5
    assert Provider(config).describe()["warnings"] == []
    assert not proxy.sent("GetProducts")


def test_a_new_security_group_opens_the_ssh_port_of_the_file():
    config = cluster_file()
    config["auth"] = config.get("auth", {}) | {"ssh_port": 2222}
    provider = Provider(config)
    provider.prepare()
    ids = provider.node_config()["SecurityGroupIds"]
    [group] = client("ec2").describe_security_groups(GroupIds=ids)["SecurityGroups"]
    assert sorted(rule.get("FromPort", -1) for rule in group["IpPermissions"]) == [-1, 2222]


def test_a_head_keeps_its_image_when_its_type_is_renamed():
    running = prepared()
    running.launch(1, kind="head")
    config = cluster_file() | {"cluster_name": running.name, "head_node_type": "boss"}
    boss = config["available_node_types"]["boss"] = config["available_node_types"].pop("head")
    boss["node_config"] = boss["node_config"] | {"ImageId": None}
    later = Provider(config)
    later.prepare()
    assert later.node_config("boss")["ImageId"] == OLD_IMAGE
