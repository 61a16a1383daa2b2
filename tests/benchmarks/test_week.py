"""Ray's own scheduler in the simulated world, on cases whose bill can be worked out by hand."""

import pytest
from benchmarks.week.compare import RAY, simulate

BOOT, IDLE_TIMEOUT = 100, 300


def cluster(**worker):
    """A worker costs a dollar a second."""
    worker = {"resources": {"CPU": 4}, "price_per_hour": 3600, "max_workers": 9, **worker}
    head = {"resources": {"CPU": 0}, "price_per_hour": 0, "max_workers": 0}
    return {
        "cluster_name": "week",
        "provider": {"type": "sandbox"},
        "max_workers": 9,
        "head_node_type": "head",
        "available_node_types": {
            "head": head | {"node_config": {}},
            "worker": worker | {"node_config": {}},
        },
    }


def tasks(count, at, seconds):
    return {"tasks": count, "at_seconds": at, "seconds": seconds, "resources": {"CPU": 4}}


@pytest.mark.parametrize("row", [RAY, "`consolidation: none`"])
def test_both_pay_for_the_boot_the_work_and_the_idle_timeout(row):
    # The second arrival takes an idle worker over, and the third finds none.
    work = [tasks(2, 0, 1000), tasks(1, 1200, 1000), tasks(1, 5000, 1000)]
    result = simulate(row, cluster(), {"boot_seconds": BOOT, "work": work})
    lives = [BOOT + 1000 + IDLE_TIMEOUT, 2200 + IDLE_TIMEOUT, BOOT + 1000 + IDLE_TIMEOUT]
    assert (result["workers"]["launched"], result["work"]["finished"]) == (3, 4)
    assert result["cost"] == pytest.approx(sum(lives), abs=45)


def test_ray_keeps_to_max_workers():
    work = [tasks(3, 0, 1000)]
    result = simulate(RAY, cluster(max_workers=1), {"boot_seconds": BOOT, "work": work})
    assert result["workers"]["launched"] == 1
    assert result["cost"] == pytest.approx(BOOT + 3000 + IDLE_TIMEOUT, abs=15)
