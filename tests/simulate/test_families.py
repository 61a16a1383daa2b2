"""What a family buys under shortages, quotas and interruptions."""

from collections import Counter

import pytest
from support.catalog import family_config

HOUR = 3600


def actors(count, **resources):
    return {"actors": count, "resources": resources or {"CPU": 4}, "restartable": True}


@pytest.fixture
def run(results, tmp_path):
    def simulate(work, faults=(), until=HOUR, settings=None, **family):
        workload = {"work": work, "faults": list(faults), "until_seconds": until}
        settings = {"max_workers": 500, "upscaling_speed": 100} | (settings or {})
        [result] = results(workload, family_config(tmp_path, settings=settings, **family))
        return result, Counter(result["node_types"].get("any", {}).get("launched_offerings"))

    return simulate


def test_the_machine_fits_the_work_and_cpu_work_buys_no_gpu(run):
    _, bought = run([actors(1, CPU=1, memory=20 * 2**30)], markets=["on_demand"])
    assert bought == {"r.large/a/on_demand": 1}
    sold_out = {"kind": "sold_out", "offering": "[cmr].*", "seconds": HOUR}
    result, bought = run([actors(1)], [sold_out], until=HOUR / 2)
    assert (bought, result["work"]["waiting"]) == ({}, 1)


def test_spot_is_spread_for_a_little_more_than_the_cheapest_pool(run):
    result, bought = run([actors(120)])
    assert all(offering.endswith("/spot") for offering in bought)
    assert len(bought) >= 3
    assert max(bought.values()) <= bought.total() / 2
    assert result["cost"] <= 1.1 * 120 * 0.16 * 0.3


def test_a_shortage_moves_on_at_once_and_at_last_to_on_demand(run):
    sold_out = {"kind": "sold_out", "offering": "*/a/*", "seconds": HOUR}
    result, bought = run([actors(1)], [sold_out])
    assert bought == {"c.large/b/spot": 1}
    assert result["wait_seconds"]["p95"] < 75
    result, bought = run([actors(40)], [sold_out | {"offering": "*/spot"}])
    assert all(offering.endswith("/on_demand") for offering in bought)
    assert (result["work"]["running"], result["wait_seconds"]["median"] < 75) == (40, True)


def test_a_quota_holds_back_its_whole_class(run):
    quota = {"kind": "quota", "offering": "*/spot", "seconds": HOUR}
    result, bought = run([actors(1)], [quota])
    assert bought == {"c.large/a/on_demand": 1}
    assert result["wait_seconds"]["p95"] < 75


def test_an_interrupted_pool_is_shunned_beyond_its_backoff(run):
    notice = {"kind": "interruption", "at_seconds": 300, "seconds": 120}
    later = actors(1) | {"at_seconds": 1800}
    _, bought = run([actors(1), later], [notice], instance_types=["c.large"])
    assert bought == {"c.large/a/spot": 1, "c.large/b/spot": 1, "c.large/c/spot": 1}


def test_work_returns_to_spot_once_and_the_spread_then_stays(run):
    sold_out = {"kind": "sold_out", "offering": "*/spot", "seconds": HOUR}
    result, bought = run([actors(40)], [sold_out], 48 * HOUR, {"consolidation": "move"})
    spot = {name: count for name, count in bought.items() if name.endswith("/spot")}
    assert result["node_types"]["any"]["at_end"] == sum(spot.values())
    assert max(spot.values()) <= 0.6 * sum(spot.values())
    assert result["final_price_per_hour"] <= 1.25 * 40 * 0.16 * 0.3
    assert (result["work"]["moved"], result["work"]["interrupted"]) == (40, 0)


def test_limits_and_minimums_count_all_offerings(run):
    result, _ = run([actors(100)], max_workers=5)
    assert (result["node_types"]["any"]["peak"], result["work"]["running"]) == (5, 20)
    result, bought = run([actors(1) | {"at_seconds": 2 * HOUR}], min_workers=3)
    assert bought.total() == 3
    result, _ = run([actors(100)], settings={"max_price_per_hour": 1})
    assert 0.8 < result["cost"] <= 1


def test_selectors_work_from_zero(run):
    selector = {"ray.io/availability-zone": "c", "ray.io/market-type": "on-demand"}
    selector["ray.io/instance-type"] = "in(m.large,m.huge)"
    result, bought = run([actors(1) | {"label_selector": selector}])
    assert (bought, result["work"]["running"]) == ({"m.large/c/on_demand": 1}, 1)


def test_a_minimum_does_not_keep_the_dear_machine_that_a_burst_left(run):
    burst = {"tasks": 1, "resources": {"CPU": 16}, "seconds": 900, "at_seconds": 600}
    for most in (10, 1):
        result, bought = run(
            [burst], until=24 * HOUR, markets=["on_demand"], min_workers=1, max_workers=most
        )
        assert bought == {"c.large/a/on_demand": 2, "c.huge/a/on_demand": 1}
        assert (result["final_price_per_hour"], result["work"]["finished"]) == (0.16, 1)


def test_an_idle_minimum_returns_to_spot_and_then_rests(run):
    sold_out = {"kind": "sold_out", "offering": "*/spot", "seconds": 600}
    later = actors(1) | {"at_seconds": 48 * HOUR}
    result, bought = run([later], [sold_out], 24 * HOUR, min_workers=6)
    assert bought.total() == 12
    assert result["final_price_per_hour"] < 6 * 0.16 / 2


def test_faults_of_different_offerings_add_up(run):
    faults = [
        {"kind": "sold_out", "offering": pattern, "seconds": HOUR} for pattern in ("*/a/*", "*/b/*")
    ]
    assert run([actors(1)], faults, instance_types=["c.large"])[1] == {"c.large/c/spot": 1}
