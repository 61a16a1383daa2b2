"""Bursts in closed loop, where Ray's own placement could use up a limit and strand work."""

import json
import math
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from support.cluster import node_type
from support.program import autoscaler
from support.sandbox import sandbox_config

Json = dict[str, Any]
Simulate = Callable[..., Json]

GIB = 2**30
FAMILIES = {
    f"{family}_{cpus}": node_type(
        {"CPU": cpus, "memory": cpus * gib * GIB}, price_per_hour=round(cpus * price, 4)
    )
    for family, gib, price in (("c5", 2, 0.0425), ("m5", 4, 0.048), ("r5", 8, 0.063))
    for cpus in (4, 16, 32, 64)
}
LARGEST = {"r5_64": FAMILIES["r5_64"]}


def actors(count: int, cpus: int, gib: int, **keys: Any) -> Json:
    return {"actors": count, "resources": {"CPU": cpus, "memory": gib * GIB}, **keys}


def random_burst(seed: int) -> tuple[list[Json], float]:
    """The work, and how many of the largest type its CPUs would fill."""
    draw = random.Random(seed)
    shapes = [(draw.choice([1, 2, 4]), draw.choice([1, 2, 3, 6, 8])) for _ in range(3)]
    work = [actors(draw.randint(60, 300) // cpus, cpus, cpus * gib) for cpus, gib in shapes]
    return work, sum(one["actors"] * one["resources"]["CPU"] for one in work) / 64


@pytest.fixture
def simulate(tmp_path: Path) -> Simulate:
    def run(
        work: list[Json], types: Json, boot_seconds: int = 5, until: int = 200, **settings: Any
    ) -> Json:
        config = sandbox_config(settings={"max_workers": 1000, **settings}, **types)
        config["available_node_types"]["head"]["price_per_hour"] = 0
        workload = {"work": work, "boot_seconds": boot_seconds, "until_seconds": until}
        (tmp_path / "cluster.yaml").write_text(json.dumps(config))
        (tmp_path / "work.yaml").write_text(json.dumps(workload))
        files = [tmp_path / "cluster.yaml", "--workload", tmp_path / "work.yaml"]
        result: Json = json.loads(autoscaler("simulate", *files, "--json").stdout)["results"][0]
        return result

    return run


@pytest.mark.parametrize("seed", range(8))
def test_a_burst_that_fits_under_max_workers_all_runs(simulate: Simulate, seed: int) -> None:
    work, nodes = random_burst(seed)
    limit = math.ceil(nodes * (1.06 + seed / 10))
    assert simulate(work, FAMILIES, max_workers=limit)["work"]["waiting"] == 0


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("share", [0.6, 0.9, 1.1])
@pytest.mark.parametrize("limit", ["max_workers", "max_price_per_hour"])
def test_more_types_run_no_less_than_the_largest_alone(
    simulate: Simulate, limit: str, share: float, seed: int
) -> None:
    work, nodes = random_burst(seed)
    each = 1 if limit == "max_workers" else LARGEST["r5_64"]["price_per_hour"]
    settings = {limit: math.ceil(nodes * share) * each}
    waiting = [
        simulate(work, types, **settings)["work"]["waiting"] for types in (FAMILIES, LARGEST)
    ]
    assert waiting[0] <= waiting[1]


@pytest.mark.parametrize("limit, times", [(10, 60), (4, 18), (20, 150)])
def test_work_that_trickles_in_does_not_spend_max_workers_on_small_nodes(
    simulate: Simulate, limit: int, times: int
) -> None:
    types = {
        "big": node_type({"CPU": 32}, price_per_hour=1.6),
        "small": node_type({"CPU": 2}, price_per_hour=0.1),
    }
    work = [{"actors": 2, "resources": {"CPU": 1}, "every_seconds": 120, "times": times}]
    result = simulate(work, types, until=120 * times + 200, max_workers=limit)
    assert result["work"]["waiting"] == 0


@pytest.mark.parametrize("limit, count", [(4, 3), (20, 11), (50, 26)])
@pytest.mark.parametrize("budget", [{}, {"max_price_per_hour": 10}])
def test_a_trickle_that_ends_soon_after_half_the_limit_at_most_doubles_the_bill(
    simulate: Simulate, limit: int, count: int, budget: Json
) -> None:
    types = {f"c{n}": node_type({"CPU": n}, price_per_hour=n * 0.05) for n in (2, 8, 32, 192)}
    work = [{"actors": 1, "resources": {"CPU": 2}, "every_seconds": 120, "times": count}]
    tight, ample = (
        simulate(work, types, until=20_000, max_workers=most, **budget) for most in (limit, 1000)
    )
    assert tight["work"]["waiting"] == 0
    assert ample["cost"] <= tight["cost"] <= 2 * ample["cost"]


def test_small_nodes_for_the_first_actors_of_a_burst_make_way(simulate: Simulate) -> None:
    first = [actors(1, 4, 8, at_seconds=at) for at in (0, 3, 6)]
    work = [*first, actors(60, 4, 32, at_seconds=9)]
    assert simulate(work, FAMILIES, boot_seconds=60, max_workers=4)["work"]["waiting"] == 0


@pytest.mark.parametrize(
    "scarce",
    [{"CPU": 4, "GPU": 1}, {"CPU": 4, "memory": 64 * GIB}],
    ids=["gpu", "memory"],
)
@pytest.mark.parametrize("cpu_actors", [9, 60])
def test_cpu_actors_do_not_take_the_only_nodes_that_other_actors_fit(
    simulate: Simulate, scarce: Json, cpu_actors: int
) -> None:
    types = {
        "plain": node_type({"CPU": 4, "memory": 8 * GIB}, price_per_hour=0.2),
        "scarce": node_type(scarce, price_per_hour=1, max_workers=3),
    }
    work = [{"actors": cpu_actors}, {"actors": 3, "resources": scarce | {"CPU": 1}}]
    assert simulate(work, types)["work"]["waiting"] == 0
