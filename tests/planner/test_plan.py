"""The `plan` command: its inputs, its output and its errors."""

import json

import pytest
from support.program import autoscaler, wait_for

CLUSTER = """
cluster_name: planning
provider: {type: sandbox, boot_seconds: 600}
max_workers: 20
head_node_type: head
available_node_types:
  head: {resources: {CPU: 0}, node_config: {boot_seconds: 0}, max_workers: 0}
  cpu: {resources: {CPU: 16}, node_config: {}, max_workers: 10, price_per_hour: 0.5}
  gpu: {resources: {CPU: 8, GPU: 4}, node_config: {}, max_workers: 2, price_per_hour: 3}
"""


@pytest.fixture
def config(tmp_path):
    path = tmp_path / "cluster.yaml"
    path.write_text(CLUSTER)
    return path


def plan(config, *flags):
    return json.loads(autoscaler("plan", config, "--json", *flags).stdout)


def state_file(config, state):
    path = config.with_name("state.json")
    path.write_text(state if isinstance(state, str) else json.dumps(state))
    return path


def request(count, **resources):
    return {"request": {"resources_bundle": resources}, "count": count}


def node(instance_id, cpus, **fields):
    return {
        "instance_id": instance_id,
        "ray_node_type_name": "cpu",
        "total_resources": {"CPU": 16},
        "available_resources": {"CPU": cpus},
        **fields,
    }


def test_json_says_where_everything_goes(config):
    bundles = [{"resources_bundle": {"GPU": gpus}} for gpus in (1, 1, 2)]
    state = {
        "node_states": [node("i-1", 2, status="RUNNING")],
        "pending_resource_requests": [request(2, GPU=8), request(3, CPU=16), request(1, CPU=2)],
        "pending_gang_resource_requests": [{"requests": bundles, "details": "a:PACK|PENDING"}],
    }
    result = plan(config, "--state", state_file(config, state))
    assert result["launch"] == {"cpu": 3, "gpu": 1}
    assert (result["price_per_hour"], result["cluster_price_per_hour"]) == (4.5, 5)
    assert result["plan_ms"] > 0
    [unplaced] = result["unplaced"]
    assert (unplaced["resources"], unplaced["count"]) == ({"GPU": 8}, 2)
    assert unplaced["cause"] == "infeasible"
    assert {(p["node_type"], p["new_nodes"]): p["holds"] for p in result["placements"]} == {
        ("cpu", 0): [{"request": 2, "count": 1}],
        ("cpu", 3): [{"request": 1, "count": 1}],
        ("gpu", 1): [
            {"group": 0, "alternative": 0, "bundle": 0, "count": 2},
            {"group": 0, "alternative": 0, "bundle": 2, "count": 1},
        ],
    }


def test_the_table_gives_a_reason_for_every_row(config):
    state = {"node_states": [node("i-1", 16, status="IDLE", idle_duration_ms=400_000)]}
    flags = ["--state", state_file(config, state), "--demand", "9 x {GPU: 1}"]
    text = " ".join(autoscaler("plan", config, *flags).stdout.split())
    assert "gpu 2 $6.00 for 8 x {GPU: 1}" in text
    assert "i-1 idle for 6m40s" in text
    assert "{GPU: 1} 1 more of gpu would exceed that type's limit" in text


def test_resources_that_the_file_leaves_out_are_learned_from_the_snapshot(config):
    worker = node("i-1", 0, total_resources={"CPU": 16, "memory": 8e9})
    state = {"node_states": [worker], "pending_resource_requests": [request(4, memory=4e9)]}
    assert plan(config, "--state", state_file(config, state))["launch"] == {"cpu": 2}


def test_what_only_the_provider_knows_is_unknown_without_it(config):
    config.write_text(CLUSTER.replace("sandbox, boot_seconds: 600", "aws, region: us-west-2"))
    result = plan(config, "--demand", "{CPU: 16, GPU: 1}")
    assert (result["launch"], result["unplaced"][0]["cause"]) == ({"cpu": 1}, "unknown_resources")
    text = autoscaler("plan", config, "--demand", "{CPU: 16, GPU: 1}").stdout
    assert "The provider has not described the node types" in text
    assert "the cluster then at least $0.50 (1 unpriced)" in text


def test_what_if_flags_need_no_cluster(config):
    demand = ["--demand", "40 x {CPU: 1}"]
    assert plan(config, *demand)["launch"] == {"cpu": 3}
    assert plan(config, *demand, "--booting", "cpu=2")["launch"] == {"cpu": 1}
    sold_out = plan(config, *demand, "--unavailable", "cpu")
    assert (sold_out["launch"], sold_out["unplaced"][0]["cause"]) == ({}, "back_off")
    assert plan(config, "--request-resources", '17 x {"CPU": 1}')["launch"] == {"cpu": 2}
    group = "strict_spread {GPU: 1}; 2 x {CPU: 1}"
    assert plan(config, "--group", group)["launch"] == {"cpu": 2, "gpu": 1}


@pytest.mark.parametrize(
    ("flag", "value", "complaint"),
    [
        ("--demand", "CPU=1", "such as '100 x {CPU: 1"),
        ("--demand", "0 x {CPU: 1}", "count must be from 1"),
        ("--demand", "{CPU: -1}", "CPU: -1 is negative"),
        ("--group", "TIGHT {CPU: 1}", "not PACK, SPREAD"),
        ("--booting", "tpu=1", "the types are cpu, gpu, head"),
        ("--booting", "cpu=many", "TYPE=COUNT"),
        ("--state", "no-such-file.json", "no-such-file.json"),
    ],
)
def test_a_bad_flag_is_explained(config, flag, value, complaint):
    assert complaint in autoscaler("plan", config, flag, value, expect=2).stderr


@pytest.mark.parametrize(
    ("state", "complaint"),
    [
        ('{\n"node_states": [}', "line 2"),
        ({"pending_resource_requests": [request(1, CPU="NaN")]}, "[0]: CPU: the amount is not a"),
        ({"pending_resource_requests": [request(1, CPU=-2)]}, "-2 is negative"),
        ({"pending_resource_requests": [request(1, CPU=1e300)]}, "above the largest amount"),
        ({"pending_resource_requests": [request(-1, CPU=1)]}, "count: -1"),
        ({"node_states": [node("i-1", -1)]}, "node_states[0].available_resources: CPU"),
    ],
)
def test_a_malformed_snapshot_is_explained(config, state, complaint):
    done = autoscaler("plan", config, "--state", state_file(config, state), expect=2)
    assert complaint in done.stderr
    assert "state.json" in done.stderr


def test_a_live_plan_counts_the_daemons_launches_and_can_be_saved(config):
    assert "--state" in autoscaler("plan", config, expect=1).stderr
    saved = config.with_name("saved.json")
    autoscaler("up", config, "-y")
    try:
        autoscaler("sandbox", "submit", config, "--actors", 2, "--resources", '{"CPU": 16}')
        wait_for(
            "the daemon's launches to show",
            lambda: any(p.get("booting") for p in plan(config)["placements"]),
        )
        assert plan(config, "--save-state", saved)["launch"] == {}
        assert plan(config, "--live", "--demand", "{GPU: 1}")["launch"] == {"gpu": 1}
    finally:
        autoscaler("down", config, "-y")
    assert plan(config, "--state", saved)["launch"] == {"cpu": 2}
