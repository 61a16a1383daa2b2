"""`down` ends with nothing billed, or names each thing that is."""

import json
import math
from contextlib import ExitStack

import pytest
from aws.hosted import hosted_file, hosting
from aws.lifecycle import Lifecycle
from aws.moto_cloud import client, machines, refusal, states
from aws.provider import Provider, ProviderError, ids, prepared
from support.cluster import Cluster

SPOT = {"InstanceMarketOptions": {"MarketType": "spot"}}
STOPS = {"SpotInstanceType": "persistent", "InstanceInterruptionBehavior": "stop"}
PERSISTENT = {"InstanceMarketOptions": {"MarketType": "spot", "SpotOptions": STOPS}}
DENIED = refusal("UnauthorizedOperation", 403)


class Launched:
    """A head and three workers, on which nothing is set up."""

    def __init__(self, proxy, folder, config):
        self.ec2 = Lifecycle(proxy)
        self.provider = Provider(config)
        self.provider.prepare()
        self.name = self.provider.name
        [self.head] = self.provider.launch_ids(1, kind="head")
        self.workers = self.provider.launch_ids(3)
        self.cluster = Cluster(folder, config)

    def down(self, *flags, expect=0):
        return self.cluster.run("down", "-y", *flags, expect=expect)

    def down_json(self, *flags, expect=0):
        return json.loads(self.down("--json", *flags, expect=expect).stdout)

    def disks(self, *instance_ids):
        held = machines(self.name)
        devices = [device for id_ in instance_ids for device in held[id_]["BlockDeviceMappings"]]
        return [device["Ebs"]["VolumeId"] for device in devices]


@pytest.fixture
def launch(proxy, tmp_path):
    with ExitStack() as stack:

        def launch(worker=None, **provider):
            config = hosted_file(worker, **provider)
            stack.enter_context(hosting(proxy, config))
            return Launched(proxy, tmp_path, config)

        yield launch


def billed(outcome):
    return sorted((thing["kind"], thing["id"]) for thing in outcome["billed"])


def of_kind(kind, names):
    return sorted((kind, name) for name in names)


def test_a_spot_request_that_is_briefly_unknown_spares_no_machine(launch):
    up = launch(PERSISTENT)
    up.ec2.requests[up.workers[1]].unknown_for = 5
    said = up.down().stdout
    assert said == "Terminated the head and 3 workers.\nNothing is billed any more.\n"
    assert states(up.name) == ["terminated"] * 4
    assert up.ec2.standing_requests() == []


def test_an_unknown_request_holds_back_only_its_own_machine_and_only_while_that_is_new(proxy):
    ec2 = Lifecycle(proxy)
    provider = prepared(PERSISTENT)
    launched = provider.launch_ids(3)
    ec2.requests[launched[1]].unknown_for = math.inf
    with pytest.raises(ProviderError, match=f"^transient: .*{launched[1]}"):
        provider.terminate(launched, timeout=20)
    assert ids(provider.list()) == [launched[1]]

    ec2.launch_times[launched[1]] = "2020-01-01T00:00:00.000Z"
    provider.terminate(launched)
    assert provider.list() == []


def test_a_machine_that_is_listed_but_briefly_unknown_is_asked_for_again(proxy):
    provider = prepared()
    launched = provider.launch_ids(1)
    proxy.first("TerminateInstances", lambda _: refusal("InvalidInstanceID.NotFound"))
    provider.terminate(launched)
    assert states(provider.name) == ["terminated"]


@pytest.mark.parametrize("cache", [False, True])
def test_interrupted_spot_machines_do_not_come_back(launch, cache):
    up = launch(PERSISTENT, cache_stopped_nodes=cache)
    for worker in up.workers[:2]:
        up.ec2.interrupt(worker)
    done = up.down("--json")
    assert "The 2 that the cloud has stopped" in done.stderr
    assert ids(json.loads(done.stdout)["removed"]) == sorted([up.head, *up.workers])
    up.ec2.return_capacity(up.name)
    assert states(up.name) == ["stopped" if cache else "terminated", *["terminated"] * 3]
    assert up.ec2.standing_requests() == []


def test_an_interrupted_machine_is_not_kept_for_a_minimum(launch):
    up = launch(PERSISTENT)
    up.cluster.config["available_node_types"]["worker"]["min_workers"] = 3
    up.cluster.save()
    up.ec2.interrupt(up.workers[0])
    outcome = up.down_json("--keep-min-workers")
    assert outcome["kept"] == up.workers[1:]
    requests = [up.ec2.requests[worker].id for worker in up.workers[1:]]
    assert billed(outcome) == of_kind("machine", up.workers[1:]) + of_kind("spot_request", requests)


def test_the_disks_of_stopped_machines_are_named(launch):
    up = launch(cache_stopped_nodes=True)
    # The daemon stopped this one long ago.
    up.provider.terminate(up.workers[:1])
    disks = up.disks(up.head, *up.workers)
    assert len(disks) == 4
    outcome = up.down_json()
    assert billed(outcome) == of_kind("disk", disks)
    assert outcome["billed_is_complete"]
    said = up.down().stdout
    assert "Still billed:\n" in said
    assert f"  disk {disks[0]}: the stopped machine {up.head} keeps it\n" in said
    assert all(disk in said for disk in disks)


def test_disks_that_outlive_their_machines_are_named_until_they_are_deleted(launch, proxy):
    disk = {"DeviceName": "/dev/sda1", "Ebs": {"VolumeSize": 9, "DeleteOnTermination": False}}
    up = launch({"BlockDeviceMappings": [disk]})
    disks = up.disks(*up.workers)
    up.provider.terminate(up.workers[:1])
    assert billed(up.down_json()) == of_kind("disk", disks)
    client("ec2").delete_volume(VolumeId=disks[0])
    assert billed(up.down_json()) == of_kind("disk", disks[1:])

    proxy.rules["DescribeVolumes"] = lambda _: DENIED
    assert not up.down_json()["billed_is_complete"]
    done = up.down()
    assert "more may be billed than is named: DescribeVolumes" in done.stderr
    assert "Nothing is billed" not in done.stdout


def test_a_machine_that_cannot_go_is_named_and_spares_no_other(launch, proxy):
    up = launch(SPOT)
    protected, late, _ = up.workers
    terminate = proxy.rules["TerminateInstances"]
    busy = [refusal("IncorrectInstanceState")]

    def refuse_two(call):
        if protected in call.parameters.values():
            return refusal("OperationNotPermitted")
        if late in call.parameters.values() and busy:
            # It is ready only after a call that names it alone.
            return busy[0] if "InstanceId.2" in call.parameters else busy.pop()
        return terminate(call)

    proxy.rules["TerminateInstances"] = refuse_two
    done = up.down("--json", expect=1)
    assert not busy
    assert f"cannot remove {protected}: " in done.stderr
    outcome = json.loads(done.stdout)
    assert billed(outcome) == [("machine", protected)]
    assert ids(outcome["removed"]) == sorted([up.head, *up.workers[1:]])
    said = up.down(expect=1).stdout
    assert said.endswith(f"removed.\nStill billed:\n  machine {protected}: it is running\n")


def test_a_persistent_request_that_was_not_cancelled_is_named(launch, proxy):
    up = launch(PERSISTENT)
    # The file no longer says that the requests are persistent, and the role may not cancel them.
    del up.cluster.config["available_node_types"]["worker"]["node_config"]["InstanceMarketOptions"]
    up.cluster.save()
    proxy.rules["CancelSpotInstanceRequests"] = lambda _: DENIED
    outcome = up.down_json()
    assert len(up.ec2.standing_requests()) == 3
    assert billed(outcome) == of_kind("spot_request", up.ec2.standing_requests())


def test_machines_are_named_when_ec2_stops_answering(launch, proxy):
    up = launch()

    def lock_out(_):
        for action in ("DescribeInstances", "DescribeVolumes"):
            proxy.rules[action] = lambda _: DENIED
        return DENIED

    proxy.rules["TerminateInstances"] = lock_out
    outcome = up.down_json(expect=1)
    assert billed(outcome) == of_kind("machine", [up.head, *up.workers])
    assert (outcome["removed"], outcome["billed_is_complete"]) == ([], False)


def test_a_state_folder_that_cannot_be_made_spares_no_machine(launch):
    up = launch(cache_stopped_nodes=False)
    up.cluster.env["AUTOSCALER_STATE_DIR"] = "/proc/read-only"
    assert "Terminated the head and 3 workers." in up.down().stdout
    assert states(up.name) == ["terminated"] * 4
