import json
import re

import pytest
from support.cluster_files import EXAMPLES, public_files, verdicts
from support.paths import SOURCE_DIR
from support.program import autoscaler

PRICED = """
max_workers: 4
head_node_type: head
available_node_types:
  head: {price_per_hour: 0.5}
  cheap: {price_per_hour: 1, min_workers: 1, resources: {CPU: 4}}
  dear: {price_per_hour: 10, max_workers: 2}
"""


def validate(tmp_path, text, *flags, expect=0):
    (tmp_path / "c.yaml").write_text(text, encoding="utf-8")
    return autoscaler("validate", "c.yaml", *flags, cwd=tmp_path, expect=expect)


def described_keys(schema):
    """The name and description of every key, at any depth."""
    children = schema.values() if isinstance(schema, dict) else schema
    for child in children:
        if isinstance(child, dict | list):
            yield from described_keys(child)
    if isinstance(schema, dict):
        for name, key in schema.get("properties", {}).items():
            if "description" in key:
                yield name, key["description"]


def test_examples_are_valid_and_cover_every_provider():
    results = verdicts(EXAMPLES)
    for path, verdict in results.items():
        assert verdict["errors"] == [], path
        assert verdict["warnings"] == [] or path.stem == "legacy", path
    schema = json.loads(autoscaler("schema").stdout)
    providers = set(schema["properties"]["provider"]["properties"]["type"]["enum"])
    shown = {verdict["config"]["provider"]["type"] for verdict in results.values()}
    assert providers - shown == {"fake_multinode"}


@pytest.mark.reference
def test_public_files_get_their_verdicts():
    rows = public_files()
    for path, verdict in verdicts(list(rows)).items():
        assert verdict["valid"] == (rows[path]["expect"] == "valid"), (path, verdict["errors"])
        assert all(error["line"] and error["fix"] for error in verdict["errors"]), path


def test_the_shipped_schema_is_the_readers():
    shipped = (SOURCE_DIR / "configs" / "cluster.schema.json").read_text(encoding="utf-8")
    assert shipped == autoscaler("schema").stdout, "autoscaler schema > configs/cluster.schema.json"


def test_the_reference_has_every_key_and_marks_those_that_ray_refuses():
    page = (SOURCE_DIR / "docs" / "configuration.md").read_text(encoding="utf-8")
    listed = set(re.findall(r"`(\w+)`( †)?", page))
    for name, description in described_keys(json.loads(autoscaler("schema").stdout)):
        refused = re.search(r"\((legacy|not in stock Ray)", description)
        assert (name, " †" if refused else "") in listed


def test_a_good_file_shows_types_limits_and_the_highest_price(tmp_path):
    out = validate(tmp_path, PRICED).stdout
    assert re.search(r"cheap +1 +4 +\$1\.00.* \{CPU: 4\}", out)
    assert "Highest possible price: $22.50" in out
    assert "$7.00" in validate(tmp_path, PRICED + "max_price_per_hour: 7").stdout
    assert "without free" in validate(tmp_path, PRICED + "  free: {}").stdout


def test_errors_have_a_place_and_a_fix(tmp_path):
    done = validate(tmp_path, "auth:\n  ssh_usr: a\n", "--json", expect=2)
    error = {
        "file": "c.yaml",
        "line": 2,
        "column": 3,
        "path": "auth.ssh_usr",
        "message": "unknown key",
        "fix": "Did you mean 'ssh_user'?",
    }
    assert json.loads(done.stdout) == {
        "valid": False,
        "errors": [error],
        "warnings": [],
        "config": None,
    }


def test_one_bad_file_does_not_hide_the_others(tmp_path):
    done = autoscaler("validate", tmp_path / "absent.yaml", tmp_path, EXAMPLES[0], expect=2)
    assert done.stdout.count("is not valid") == 2
    assert f"{EXAMPLES[0]} is valid" in done.stdout
    assert "absent.yaml: cannot read it: No such file" in done.stderr


def test_missing_local_files_are_warnings(tmp_path):
    (tmp_path / "données").mkdir()
    text = "provider: {type: gcp}\nfile_mounts:\n  /a: données\n  /b: absent\n"
    [warning] = validate(tmp_path, text).stderr.splitlines()
    assert warning.startswith(
        "warning: c.yaml:4:3: file_mounts./b: 'absent' is not on this machine"
    )


def test_secrets_are_masked_by_validate_and_kept_by_migrate(tmp_path):
    text = "provider: {type: aliyun, access_key_secret: hunter2}\nsetup_commands: [TOKEN=hunter2 a]"
    done = validate(tmp_path, text, "--json")
    assert "hunter2" not in done.stdout + done.stderr
    assert autoscaler("migrate", tmp_path / "c.yaml").stdout.count("hunter2") == 2


SECRETS = """
provider: {type: aws, region: us-west-2, pin: 424242, extra: [{a: hunter2}]}
auth:
  ssh_proxy_command: sshpass -p hunter2 ssh jump
  ssh_private_key: "-----BEGIN PRIVATE KEY----- hunter2"
docker: {image: ray, container_name: ray, run_options: [-e X=hunter2]}
file_mounts: {/data: "https://me:hunter2@example.com/data"}
metadata: {note: hunter2}
setup_commands: ["curl -H 'X-Thing: hunter2' example.com", mysql -phunter2]
head_node_type: head
available_node_types:
  head:
    resources: {CPU: 2}
    price_per_hour: 0.5
    worker_setup_commands: [login hunter2]
    node_config:
      InstanceType: m5.large
      TagSpecifications: [{ResourceType: instance, Tags: [{Key: a, Value: hunter2}]}]
"""


def test_json_hides_all_that_is_not_known_to_be_public(tmp_path):
    said = validate(tmp_path, SECRETS, "--json").stdout
    assert "hunter2" not in said
    assert "424242" not in said
    config = json.loads(said)["config"]
    assert config["setup_commands"] == ["***", "***"]
    assert (config["provider"]["region"], config["docker"]["image"]) == ("us-west-2", "ray")
    head = config["available_node_types"]["head"]
    assert (head["resources"], head["price_per_hour"]) == ({"CPU": 2}, 0.5)
    assert head["node_config"]["InstanceType"] == "m5.large"
    whole = json.loads(validate(tmp_path, SECRETS, "--json", "--show-secrets").stdout)["config"]
    assert whole["setup_commands"][1] == "mysql -phunter2"


@pytest.mark.parametrize(
    "text",
    [
        "provider: {type: gcp, pw: !hunter2 }",
        "provider: {type: gcp, pw: *hunter2 }",
        "provider: {type: gcp}\nauth: {ssh_private_key: '-----BEGIN PRIVATE KEY----- hunter2'}",
        "setup_commands:\n  - curl -H X-Thing: hunter2",
        "setup_commands: login hunter2",
    ],
)
def test_problems_do_not_echo_a_secret(tmp_path, text):
    said = validate(tmp_path, text, "--json", expect=None).stdout
    assert json.loads(said)["errors"] + json.loads(said)["warnings"]
    assert "hunter2" not in said
