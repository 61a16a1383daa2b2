"""`plan` on the reference cases and workloads."""

import csv

import pytest
import yaml
from support.paths import shared
from support.plans import placed_requests, plan, plan_while_booting

pytestmark = pytest.mark.reference


def test_every_decision_is_right():
    folders = [folder for folder in shared("decisions").iterdir() if folder.is_dir()]
    assert folders
    for folder in folders:
        expected = yaml.safe_load((folder / "expect.yaml").read_text())
        result = plan(folder)
        removed = [entry["instance_id"] for entry in result["terminate"]]
        assert result["launch"] == expected["launch"], expected["rule"]
        assert expected["terminate"] in (removed, len(removed)), expected["rule"]


def test_workloads_are_placed_whole_cheaply_and_stably():
    workloads = shared("workloads")
    with open(workloads / "reference.tsv", encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    for row in rows:
        name = row["workload"]
        result = plan(workloads / name)
        assert result["unplaced"] == [], name
        assert placed_requests(result) == int(row["requests"]), name
        slack = 1.05 if name == "mix-40" else 1.03
        for column, factor in (("best_known", slack), ("ray_v1_price", 1), ("ray_v2_price", 1)):
            if row[column] != "-":
                assert result["price_per_hour"] <= factor * float(row[column]) + 1e-6, name
        again = plan_while_booting(workloads / name, result["launch"])
        assert (again["launch"], again["terminate"]) == ({}, []), name
