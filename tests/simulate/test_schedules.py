"""Schedules and spare workers in virtual time, and schedules as people type them."""

import pytest
from support.cluster import node_type
from support.program import autoscaler
from support.sandbox import sandbox_config

HOUR = 3600


def with_schedule(**window):
    config = sandbox_config(idle_seconds=60, cpu=node_type({"CPU": 1}, price_per_hour=1))
    limits = {"time_zone": "America/New_York", "node_types": {"cpu": {"min_workers": 2}}}
    return {**config, "schedules": {"office": {**limits, **window}}}


def test_nodes_are_ready_when_the_window_opens_on_the_day_that_the_clocks_change(results):
    # The night is an hour short, so 08:00 comes seven hours after midnight.
    workload = {
        "starts_at": "2027-03-14",
        "boot_seconds": 200,
        "until_seconds": 10 * HOUR,
        "work": [{"tasks": 2, "seconds": 60, "at_seconds": 7 * HOUR}],
    }
    (result,) = results(workload, with_schedule(**{"from": "08:00", "to": "09:00"}))
    assert result["wait_seconds"]["p95"] == 0
    assert result["workers"]["launched"] == 2
    assert result["cost"] == pytest.approx(2 * (HOUR + 300) / HOUR, rel=0.02)


def test_a_spare_takes_the_wait_for_a_boot_away(results):
    workload = {"work": [{"actors": 1, "at_seconds": 600, "every_seconds": 600, "times": 3}]}
    cold, warm = results(
        workload,
        *(sandbox_config(cpu=node_type({"CPU": 1}, spare_workers=count)) for count in (0, 1)),
    )
    assert cold["wait_seconds"]["median"] > 50
    assert warm["wait_seconds"]["p95"] < 10
    assert warm["workers"]["peak"] == 4


def validate(tmp_path, lines, expect):
    path = tmp_path / "cluster.yaml"
    path.write_text(
        "provider: {type: sandbox}\nhead_node_type: head\nmax_workers: 9\n"
        "available_node_types: {head: {}, cpu: {max_workers: 4}}\n"
        f"schedules:\n  day:\n    {lines.replace('; ', chr(10) + '    ')}\n"
    )
    done = autoscaler("validate", path, expect=expect)
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("days: mon-fri; from: 8:00; to: 19:30", "Mon-Fri 08:00-19:30"),
        ("days: [Saturday, SUN]; from: '22:00'; to: 06:00", "Sat-Sun 22:00-06:00"),
        ("days: Fri \u2013 Mon, wed; from: 09:00:00", "Mon,Wed,Fri-Sun 09:00-24:00"),
        ("to: 24:00", "Mon-Sun 00:00-24:00"),
    ],
)
def test_a_window_is_read_as_people_type_it(tmp_path, typed, meant):
    assert f"{meant} UTC" in validate(tmp_path, f"time_zone: UTC; max_workers: 1; {typed}", 0)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("max_workers: 1", "time_zone: is missing"),
        ("time_zone: Berlin", "such as Europe/Berlin"),
        ("time_zone: /etc/localtime", "such as Europe/Berlin"),
        ("time_zone: UTC; days: weekly", "Write mon-fri"),
        ("time_zone: UTC; days: []", "Write mon-fri"),
        ("time_zone: UTC; from: 8", "is not a time of day"),
        ("time_zone: UTC; to: 25:00", "is not a time of day"),
        ("time_zone: UTC; node_types: {cpus: {}}", "Did you mean 'cpu'?"),
        ("time_zone: UTC; node_types: {cpu: {min_workers: 5}}", "above the type's max_workers, 4"),
        ("time_zone: UTC; max_workers: 1; node_types: {cpu: {min_workers: 2}}", "2 in all"),
    ],
)
def test_a_mistake_in_a_schedule_is_named(tmp_path, typed, message):
    assert message in validate(tmp_path, typed, 2)
