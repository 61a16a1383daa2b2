"""A cluster on the Ray bridge as a release left it. Its class cannot list without the memory."""

import json

import pytest
from support.program import wait_for
from upgrade.bridge_site import GCS_ADDRESS, BridgeSite
from upgrade.sample import Sample


@pytest.fixture
def sample(tmp_path):
    return Sample("bridge", tmp_path)


@pytest.fixture
def site(sample, tmp_path):
    made = BridgeSite(tmp_path, sample.read("cluster.yaml"))
    sample.restore("machines", made.cloud)
    with made.gcs():
        for instance_id in made.machines():
            made.start_raylet(instance_id)
        sample.restore_state(made.state_dir, GCS_ADDRESS)
        yield made
    print(made.log())


def test_the_daemon_keeps_the_machines_and_launches_one_more(site, sample):
    machines = site.machines()
    site.config["available_node_types"]["worker"]["min_workers"] += 1
    site.save()
    with site.daemon():
        wait_for("one more node", lambda: len(site.status()["nodes"]) > len(machines))
        status = site.status()
    nodes = {node["instance_id"]: node for node in status["nodes"]}
    assert nodes.keys() == site.machines().keys()
    assert len(nodes) == len(machines) + 1
    assert machines.items() <= site.machines().items()
    for was in sample.read("state/status.json")["nodes"]:
        assert (nodes[was["instance_id"]]["state"], nodes[was["instance_id"]]["ip"]) == (
            "running",
            was["ip"],
        )
    assert status["price_per_hour"] == 1.5
    events = (site.state_dir / "events.jsonl").read_text().splitlines()
    assert {json.loads(line)["event"] for line in events}.isdisjoint(
        {"adopted", "drain", "terminate"}
    )


def test_up_keeps_the_head(site):
    machines = site.machines()
    try:
        assert site.up()["head"]["id"] in machines
    finally:
        site.run("stop-daemon")
    assert site.machines() == machines


def test_commands_go_by_the_last_good_config(site):
    site.path.write_text("max_workers: many")
    status_file = site.state_dir / "status.json"
    with site.daemon():
        wait_for("the refusal", lambda: json.loads(status_file.read_text())["config_error"])
        assert len(site.joined_workers()) == len(site.workers()) == 2
