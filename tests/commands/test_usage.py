"""The command line as a whole."""

import subprocess

import pytest
from support.cluster import Cluster, cluster_config
from support.paths import AUTOSCALER
from support.program import autoscaler


@pytest.mark.parametrize(
    ("word", "advice"), [("stauts", "did you mean 'status'"), ("frobnicate", "--help")]
)
def test_an_unknown_command_is_named(word, advice):
    said = autoscaler(word, "cluster.yaml", expect=2).stderr
    assert f"there is no command '{word}'" in said
    assert advice in said


@pytest.mark.parametrize("words", [["two\nlines"], ["status", "two\nlines.yaml"]])
def test_a_line_break_in_a_name_adds_no_line_to_an_error(words):
    said = subprocess.run([AUTOSCALER, *words], capture_output=True, text=True, check=False).stderr
    assert "two\\x0alines" in said.lower()
    assert "two\n" not in said


@pytest.mark.parametrize("command", [[], ["up"], ["sandbox", "submit"]])
def test_help_is_a_command(command):
    assert autoscaler("help", *command).stdout == autoscaler(*command, "--help").stdout


def test_help_names_an_unknown_command():
    assert "did you mean 'status'" in autoscaler("help", "stauts", expect=2).stderr


@pytest.mark.parametrize(
    ("words", "missing"),
    [(["up"], "CONFIG"), (["exec", "a.yaml"], "CMD"), (["why", "a.yaml", "--node"], "--node")],
)
def test_a_missing_argument_shows_the_usage(words, missing):
    said = autoscaler(*words, expect=2).stderr
    assert f"Usage: autoscaler {words[0]} [OPTIONS] CONFIG" in said
    assert missing in said.splitlines()[-1]


def test_submit_says_where_a_scripts_options_go():
    assert "after --" in autoscaler("submit", "cluster.yaml", "job.py", "--x", expect=2).stderr


def test_a_ray_cluster_is_not_sent_to_up(tmp_path):
    cluster = Cluster(tmp_path, cluster_config({"type": "kuberay", "namespace": "default"}))
    assert "kubectl exec" in cluster.run("status", expect=1).stderr


def test_output_that_cannot_be_written_is_a_failure():
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [AUTOSCALER, "schema"], stdout=full, stderr=subprocess.PIPE, text=True, check=False
        )
    assert (done.returncode, done.stderr) == (1, "error: cannot write the output\n")


def test_check_provider_offers_the_cheapest_worker_type(stopped):
    types = stopped.config["available_node_types"]
    types["gpu"] = {**types["small"], "price_per_hour": 3}
    types["small"]["price_per_hour"] = 0.2
    stopped.save()
    assert "1 head and 2 small" in stopped.run("check-provider", expect=1).stderr
