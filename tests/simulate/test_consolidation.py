"""What consolidation saves, and what it leaves alone, on cases that can be worked out by hand."""

import pytest
from support.cluster import node_type
from support.sandbox import sandbox_config

HOUR = 3600
SIZES = {
    "large": node_type({"CPU": 16}, price_per_hour=1),
    "small": node_type({"CPU": 2}, price_per_hour=0.2),
}
MARKETS = {
    "on_demand": node_type({"CPU": 4}, price_per_hour=1),
    "spot": node_type({"CPU": 4}, price_per_hour=0.3),
}


def at(*levels, types=SIZES, **settings):
    return [
        sandbox_config(idle_seconds=300, settings={"consolidation": level, **settings}, **types)
        for level in levels
    ]


def fleet(result):
    counts = {name: usage["at_end"] for name, usage in result["node_types"].items()}
    return {name: count for name, count in counts.items() if count and name != "head"}


def straggler(**actor):
    burst = {"tasks": 1, "resources": {"CPU": 15}, "seconds": 600}
    return {"work": [burst, {"actors": 1, **actor}], "until_seconds": 10 * HOUR}


def test_the_ideal_is_the_cheapest_fleet_at_each_instant(results):
    (result,) = results(straggler(), *at("none"))
    assert result["ideal_cost"] == pytest.approx(1 * 600 / HOUR + 0.2 * (10 - 660 / HOUR), rel=0.01)
    assert result["cost"] == pytest.approx(10, rel=0.01)


def test_a_cloud_bills_its_minimum_time(results):
    workload = {"work": [{"tasks": 1, "seconds": 1}], "boot_seconds": 5}
    config = sandbox_config(idle_seconds=1, large=SIZES["large"])
    assert results(workload, config)[0]["cost"] == pytest.approx(60 / HOUR)
    assert results(workload | {"minimum_billed_seconds": 0}, config)[0]["cost"] < 20 / HOUR


def test_only_move_restarts_a_straggler_and_only_a_restartable_one(results):
    stays, moves = results(straggler(restartable=True), *at("wind_down", "move"))
    assert (fleet(stays), stays["work"]["moved"]) == ({"large": 1}, 0)
    assert (fleet(moves), moves["work"]["moved"]) == ({"small": 1}, 1)
    assert moves["work"]["interrupted"] == 0
    assert fleet(results(straggler(), *at("move"))[0]) == {"large": 1}


def test_work_that_ends_soon_is_not_worth_moving(results):
    workload = {"work": [{"tasks": 1, "resources": {"CPU": 15}, "seconds": 60}]}
    workload["work"].append({"actors": 1, "restartable": True, "seconds": 300})
    assert results(workload, *at("move"))[0]["workers"]["launched"] == 1


def test_many_nodes_become_one_and_steady_work_moves_once(results):
    arrivals = {"actors": 1, "resources": {"CPU": 2}, "restartable": True}
    workload = {"work": [arrivals | {"every_seconds": 90, "times": 8}], "until_seconds": 48 * HOUR}
    (result,) = results(workload, *at("move"))
    assert (fleet(result), result["work"]["moved"]) == ({"large": 1}, 8)


def test_a_trickle_of_spread_tasks_ends_on_one_worker(results):
    burst = {"tasks": 64, "seconds": 600}
    trickle = {"tasks": 1, "strategy": "SPREAD", "seconds": 5, "every_seconds": 10, "times": 700}
    workload = {"work": [burst, trickle | {"at_seconds": 700}], "until_seconds": 2 * HOUR}
    before, after = results(workload, *at("none", "wind_down"))
    assert (fleet(before), fleet(after)) == ({"large": 4}, {"small": 1})
    assert after["work"] == before["work"]
    assert after["wait_seconds"]["p95"] <= before["wait_seconds"]["p95"] * 1.1


def test_nothing_is_bought_for_a_queue_that_is_gone_before_a_boot(results):
    types = {"cpu": node_type({"CPU": 4}, price_per_hour=1, min_workers=1)}
    workload = {"work": [{"tasks": 100, "seconds": 3, "at_seconds": 600}], "boot_seconds": 200}
    before, after = results(workload, *at("none", "wind_down", types=types))
    assert (before["workers"]["launched"] > 1, after["workers"]["launched"]) == (True, 1)
    assert after["wait_seconds"] == before["wait_seconds"]

    workload["work"][0]["tasks"] = 2000
    assert results(workload, *at("wind_down", types=types))[0]["workers"]["launched"] > 1


def test_a_stream_of_tasks_returns_to_spot_with_none_interrupted(results):
    workload = {
        "work": [{"tasks": 3, "seconds": 30, "every_seconds": 30, "times": 600}],
        "faults": [{"kind": "sold_out", "node_type": "spot", "seconds": HOUR}],
        "until_seconds": 4 * HOUR,
    }
    before, after = results(workload, *at("none", "wind_down", types=MARKETS))
    assert (set(fleet(before)), set(fleet(after))) == ({"on_demand"}, {"spot"})
    assert after["work"]["interrupted"] == 0


def test_work_returns_to_a_higher_priority_even_if_that_costs_more(results):
    types = MARKETS | {"on_demand": MARKETS["on_demand"] | {"priority": 1}}
    workload = {
        "work": [{"actors": 2, "restartable": True}],
        "faults": [{"kind": "sold_out", "node_type": "on_demand", "seconds": HOUR}],
        "until_seconds": 10 * HOUR,
    }
    (result,) = results(workload, *at("move", types=types))
    assert (fleet(result), result["work"]["moved"]) == ({"on_demand": 1}, 2)


def test_old_nodes_are_retired_as_far_as_consolidation_allows(results):
    types = {"cpu": node_type({"CPU": 1}, price_per_hour=1, min_workers=2)}
    workload = {"work": [{"actors": 1, "restartable": True}], "until_seconds": 3.5 * HOUR}
    stays, moves = results(workload, *at("wind_down", "move", types=types, max_node_age_minutes=60))
    assert (stays["workers"]["launched"], stays["work"]["moved"]) == (2 + 3, 0)
    assert (moves["workers"]["launched"], moves["work"]["moved"]) == (2 + 6, 3)


def test_a_notice_launches_at_once_and_elsewhere(results):
    workload = {
        "work": [{"tasks": 4, "seconds": HOUR}],
        "faults": [{"kind": "interruption", "at_seconds": 600, "seconds": 120}],
        "until_seconds": 1200,
    }
    (result,) = results(workload, *at("none", types=MARKETS))
    assert (fleet(result), result["wait_seconds"]["median"]) == ({"on_demand": 1}, 0)
    (result,) = results(workload, *at("none", types={"spot": MARKETS["spot"]}))
    assert (fleet(result), result["wait_seconds"]["median"]) == ({"spot": 1}, 0)
