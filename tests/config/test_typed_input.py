"""Files and flags as people type them."""

import json

import pytest
from support.program import autoscaler

CLUSTER = """
head_node_type: head
available_node_types:
  head: {resources: {CPU: 0}}
  small: {resources: {CPU: 4, memory: SIZE}, max_workers: 10}
"""


def cluster_file(tmp_path, size="16Gi", text=CLUSTER):
    (tmp_path / "c.yaml").write_text(text.replace("SIZE", size), encoding="utf-8")
    return tmp_path / "c.yaml"


@pytest.mark.parametrize(("size", "exact"), [("16Gi", 2**34), ("16 GB", 16 * 10**9)])
def test_a_size_becomes_the_whole_bytes_that_ray_takes(tmp_path, size, exact):
    done = autoscaler("migrate", "--json", cluster_file(tmp_path, size))
    assert f'"memory": {exact}\n' in done.stdout
    assert "warning" not in done.stderr


def test_a_size_without_its_unit_is_a_warning_and_a_wrong_one_an_error(tmp_path):
    said = autoscaler("validate", cluster_file(tmp_path, "16")).stderr
    assert "small.resources.memory: is only 16 bytes. Write 16Gi" in said
    said = autoscaler("validate", cluster_file(tmp_path, "16 gigs"), expect=2).stderr
    assert "small.resources.memory: expected a size" in said


@pytest.mark.parametrize("flag", ["--demand", "--group", "--request-resources"])
def test_the_flags_of_plan_take_sizes(tmp_path, flag):
    path = cluster_file(tmp_path)
    done = autoscaler("plan", path, "--json", flag, "6 x {memory: 8 GiB}")
    assert json.loads(done.stdout)["launch"] == {"small": 3}
    assert "only 8 bytes" in autoscaler("plan", path, flag, "6 x {memory: 8}").stderr
    assert "16Gi" in autoscaler("plan", path, flag, "{memory: 8 gigs}", expect=2).stderr


def test_workloads_take_sizes(tmp_path):
    def simulate(size):
        work = tmp_path / "work.yaml"
        work.write_text(f"work: [{{tasks: 6, seconds: 600, resources: {{memory: {size}}}}}]")
        return autoscaler("simulate", cluster_file(tmp_path), "--workload", work, "--json")

    assert simulate("8Gi").stdout == simulate(2**33).stdout
    assert "work.yaml: memory is only 8 bytes" in simulate(8).stderr


def test_names_cannot_control_the_terminal_or_forge_a_line(tmp_path):
    name = r'"a\e[2J\u009b\u202e\nerror: forged"'
    text = CLUSTER + f"  {name}: {{resources: {{{name}: 1}}}}\n"
    path = cluster_file(tmp_path, text=text)
    done = autoscaler("validate", path)
    assert "control character in its name" in done.stderr
    assert r"a\x1b[2J\xc2\x9b\xe2\x80\xae\x0aerror: forged" in done.stdout
    lines = (done.stdout + done.stderr).split("\n")
    assert all(line.isprintable() and not line.startswith("error") for line in lines)
    refused = autoscaler("plan", path, "--booting", "other", expect=2)
    assert refused.stderr.replace("\n", "").isprintable()
