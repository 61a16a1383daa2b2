"""Today's program takes over the clusters on EC2 and on listed hosts that a release left running.

record/aws.py and record/local.py say what each node is there for.
"""

import json

import pytest
from aws.moto_cloud import refusal, start_moto
from support.hosts import Hosts
from support.program import wait_for
from support.ssh_cluster import ray_starts, recorded_calls
from upgrade.ec2_account import DAEMONS_KEY, Ec2Account, aws_variables
from upgrade.record import local
from upgrade.sample import Sample
from upgrade.ssh_site import HEAD_CONFIG, SETUP_MARK, SshSite


class LaunchInFlight:
    """EC2 has made the instance, but lists it only after a repeated call or some listings."""

    def __init__(self, account, sample):
        self._account = account
        self._call = sample.read("unanswered-call.json")
        instances = sample.read("instances.json")
        [self.id] = [id_ for id_ in instances if id_ in self._call["reply"]]
        self._instance = instances[self.id]
        self.ip = self._instance["ip"]
        self._listings_without_it = 3
        self.other_launches = []
        account.rules |= {"RunInstances": self._run, "DescribeInstances": self._describe}

    def _show(self):
        if instance := vars(self).pop("_instance", None):
            self._account.add(self.id, instance)

    def _run(self, call):
        parameters = self._account.parameters_of(call)
        if parameters["ClientToken"] != self._call["parameters"]["ClientToken"]:
            self.other_launches.append(parameters)
            return refusal("InsufficientInstanceCapacity", 500)
        self._show()
        if parameters != self._call["parameters"]:
            return refusal("IdempotentParameterMismatch")
        return 200, self._call["reply"]

    def _describe(self, call):
        self._listings_without_it -= DAEMONS_KEY in call.request.headers["Authorization"]
        if self._listings_without_it < 0:
            self._show()
        return call.forward()


@pytest.fixture(scope="module")
def moto(tmp_path_factory):
    with start_moto(tmp_path_factory.mktemp("moto")) as server:
        yield
        server.kill()


@pytest.fixture
def on_aws(moto, tmp_path):
    sample, account = Sample("aws", tmp_path), Ec2Account()
    # Prices can only come from the cache.
    account.rules["DescribeSpotPriceHistory"] = lambda _: refusal("UnauthorizedOperation", 403)
    in_flight = LaunchInFlight(account, sample)
    for id_, instance in sample.read("instances.json").items():
        if id_ != in_flight.id:
            account.add(id_, instance)
    with account.serving() as network:
        site = SshSite(tmp_path, sample.read("cluster.yaml"), network, aws_variables("user"))
        # The host of a terminated instance was left on during the recording.
        site.restore(sample, only={each["ip"] for each in sample.read("instances.json").values()})
        yield site, sample, account, in_flight
        print(site.log())


@pytest.fixture
def on_local(tmp_path):
    sample = Sample("local", tmp_path)
    with Hosts() as network:
        site = SshSite(tmp_path, sample.read("cluster.yaml"), network)
        site.restore(sample)
        yield site, sample
        print(site.log())


def shown(tree, name, key):
    """The values that status has under `key` for a node type or a host, or for its offerings."""

    def objects(value):
        if isinstance(value, dict):
            yield value
        if isinstance(value, (dict, list)):
            for child in value.values() if isinstance(value, dict) else value:
                yield from objects(child)

    named = [each for each in objects(tree) if name in (each.get("name"), each.get("id"))]
    return [each[key] for each in objects(named) if each.get(key)]


def wait_until_joined(site, ip):
    def has_joined():
        return ip in {worker["ip"] for worker in site.joined_workers()}

    wait_for(f"{ip} to join", has_joined)


def assert_only_started(site, *ips):
    """Ray was started once on each of these hosts, and neither started nor stopped on another."""
    touched = [ip for ip, host in site.hosts.items() if recorded_calls(host, "ray")]
    assert sorted(touched) == sorted(ips)
    assert [len(ray_starts(site.hosts[ip])) for ip in ips] == [1] * len(ips)


def hosts_set_up(site):
    return [ip for ip, host in site.hosts.items() if (host.home / SETUP_MARK).exists()]


def assert_nodes_are_as_left(site, sample):
    """Every node is in the state that it was in, and Ray drains only the one that was draining."""
    nodes = {node["instance_id"]: node for node in site.status()["nodes"]}
    left = sample.read("state/status.json")["nodes"]
    counted = sample.read("state/state.json")["records"]["spend_millionths"] / 1e6
    assert sum(day["total"] for day in site.json("cost")["by_day"] if not day["day"]) == counted
    for was in left:
        node = nodes[was["instance_id"]]
        assert (node["state"], node["cause"], node["ip"]) == (was["state"], was["cause"], was["ip"])
        # A worker that had merely been adopted would date from now.
        if was["kind"] == "worker":
            assert node["since"] == pytest.approx(was["since"] + sample.delay_s, abs=0.01)
    world = site.gcs("inspect", "--json")
    leaving = [
        node["instance_id"] for node in world["nodes"] if node["status"] in ("DRAINING", "DEAD")
    ]
    assert leaving == [node["instance_id"] for node in left if node["state"] == "draining"]
    assert world["work"]["running"] == len(site.actors)
    lines = site.run("monitor", "--json", "--no-follow", "--lines=1000").stdout.splitlines()
    events = {json.loads(line)["event"] for line in lines}
    assert events.isdisjoint({"adopted", "drain", "terminate", "vanished", "boot_failed"})


def assert_types_are_as_left(site, sample):
    status = site.status()
    for was in sample.read("state/status.json")["node_types"]:
        name = was["name"]
        for key in ("resources", "price_per_hour"):
            if was[key] and was["max_workers"]:
                assert was[key] in shown(status, name, key), (name, key)
        reasons = {back_off["reason"] for back_off in shown(status, name, "back_off")}
        assert reasons == ({was["back_off"]["reason"]} if was["back_off"] else set()), name


def test_a_cluster_on_aws_goes_on_as_it_was(on_aws):
    site, sample, account, in_flight = on_aws
    site.up()
    wait_until_joined(site, in_flight.ip)
    assert_nodes_are_as_left(site, sample)
    assert_types_are_as_left(site, sample)

    status, was = site.status(), sample.read("state/status.json")
    [late] = [each for each in was["node_types"] if each["requested"]]
    price = was["price_per_hour"] + late["price_per_hour"]
    assert status["price_per_hour"] == pytest.approx(price)
    assert status["spend"] > was["spend"] - 0.01
    plan = site.json("plan", "--live", "--demand", "1 x {ssd: 1}", "--demand", "1 x {CPU: 16}")
    assert plan["launch"] == {"ssd": 1}, plan
    assert [each["cause"] for each in plan["unplaced"]] == ["back_off"]
    assert plan["terminate"] == []

    assert in_flight.other_launches == []
    assert account.instances("test").keys() == sample.read("instances.json").keys()
    assert_only_started(site, in_flight.ip)
    assert hosts_set_up(site) == [in_flight.ip]


def test_an_edit_of_tags_with_the_upgrade_keeps_the_head(on_aws):
    site, *_ = on_aws
    node_config = site.config["available_node_types"]["head"]["node_config"]

    def removes_head(**edit):
        node_config.update(edit)
        site.save()
        steps = site.json("up", "--dry-run")["steps"]
        return any(step.startswith("remove the head") for step in steps)

    tags = [{"ResourceType": "instance", "Tags": [{"Key": "team", "Value": "blue"}]}]
    assert not removes_head(TagSpecifications=tags)
    assert removes_head(InstanceType="m5.xlarge")


def test_a_cluster_of_listed_hosts_goes_on_as_it_was(on_local):
    site, sample = on_local
    site.up()
    wait_until_joined(site, local.NEW)
    assert_nodes_are_as_left(site, sample)
    assert_types_are_as_left(site, sample)
    assert_only_started(site, local.NEW)

    site.start_actor({"CPU": 16})
    wait_until_joined(site, local.LARGE)
    assert_only_started(site, local.NEW, local.LARGE)
    assert hosts_set_up(site) == [local.NEW]


@pytest.mark.parametrize("cluster", ["on_aws", "on_local"])
def test_tags_are_enough_to_leave_running_workers_alone(cluster, request):
    site, sample, *_ = request.getfixturevalue(cluster)
    (site.head_state_dir / "state.json").unlink()
    if cluster == "on_aws":
        # Without the state file, the daemon would first wait two minutes for listings to catch up.
        site.config["provider"]["listing_lag_s"] = 2
        site.save()
    site.up()
    running = [
        node for node in sample.read("state/status.json")["nodes"] if node["state"] == "running"
    ]
    # A machine that is set up anew shows that the daemon has looked at the others' tags too.
    wait_for("a setup", lambda: hosts_set_up(site))
    causes = {node["instance_id"]: node["cause"] for node in site.status()["nodes"]}
    for node in running:
        assert causes[node["instance_id"]] == node["cause"]
        assert node["ip"] not in hosts_set_up(site)
        assert not recorded_calls(site.hosts[node["ip"]], "ray")


@pytest.mark.parametrize("cluster", ["on_aws", "on_local"])
def test_a_daemon_resumes_from_the_last_good_config(cluster, request):
    site, sample, *_ = request.getfixturevalue(cluster)
    (site.head.home / HEAD_CONFIG).write_text("max_workers: many")
    site.log_in(site.head, f"setsid -f ~/bin/sandbox-program daemon {HEAD_CONFIG} &>/dev/null")
    left = sample.read("state/status.json")

    def resumed():
        status = json.loads((site.head_state_dir / "status.json").read_text())
        has_launched = len([node for node in status["nodes"] if node["state"] != "booting"]) > len(
            left["nodes"]
        )
        return has_launched and status["config_error"] and status

    status = wait_for("the launch that was under way, and the refusal", resumed)
    states = {node["instance_id"]: node["state"] for node in status["nodes"]}
    assert {node["instance_id"]: node["state"] for node in left["nodes"]}.items() <= states.items()
    assert len(hosts_set_up(site)) == 1
