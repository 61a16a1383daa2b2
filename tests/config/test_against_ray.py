"""Compares the reader and `migrate` with Ray's own code, and the schema with the reader."""

import json
import subprocess
from pathlib import Path

import pytest
import yaml
from support.cluster_files import EXAMPLES, public_files, verdicts
from support.paths import SOURCE_DIR, ray_bin
from support.program import autoscaler

SCHEMA = SOURCE_DIR / "configs" / "cluster.schema.json"
# The package of Ray 2.54 holds defaults for these alone.
PROVIDERS_WITH_DEFAULTS = ["aws", "azure", "gcp", "local"]


def run_oracle(script, *args):
    command = [ray_bin() / "python", Path(__file__).with_name(script), *args]
    return subprocess.run(
        command, stdout=subprocess.PIPE, text=True, check=True
    ).stdout.splitlines()


def ray_reads(paths):
    return dict(zip(paths, map(json.loads, run_oracle("ray_oracle.py", *paths)), strict=True))


def hashed_form(config):
    """Ray hashes this text, in which 5 is not 5.0."""
    return json.dumps(config, sort_keys=True, indent=1)


def write(path, text):
    path.write_text(text, encoding="utf-8")
    return path


@pytest.fixture(params=["own", pytest.param("public", marks=pytest.mark.reference)])
def files(request, tmp_path):
    if request.param == "public":
        return [path for path, row in public_files().items() if row["expect"] == "valid"]
    provider = "{type: %s, region: r, head_ip: h, worker_ips: [a, b]}"
    bare = [
        write(tmp_path / f"{name}.yaml", f"provider: {provider % name}\n")
        for name in PROVIDERS_WITH_DEFAULTS
    ]
    return [*bare, SOURCE_DIR / "configs" / "legacy.yaml"]


def test_files_resolve_as_in_ray_before_and_after_migration(files, tmp_path):
    ours = verdicts(files)
    files = [f for f in files if ours[f]["config"]["provider"]["type"] in PROVIDERS_WITH_DEFAULTS]
    migrated = [write(tmp_path / f"new-{f.name}", autoscaler("migrate", f).stdout) for f in files]
    rays = ray_reads(files + migrated)
    ours.update(verdicts(migrated))

    for old, new in zip(files, migrated, strict=True):
        assert "error" not in rays[new], (old, rays[new])
        assert hashed_form(ours[new]["config"]) == hashed_form(ours[old]["config"]), old
        assert hashed_form(ours[old]["config"]) == hashed_form(rays[new]["config"]), old
        if "error" not in rays[old] and "head_node" not in yaml.safe_load(old.read_bytes()):
            assert hashed_form(ours[old]["config"]) == hashed_form(rays[old]["config"]), old

    # Ray leaves what it resolved on the head as one line of JSON.
    copies = {
        write(
            tmp_path / f"head-{f.name}", json.dumps({**rays[f]["config"], "no_restart": False})
        ): f
        for f in migrated
    }
    for copy, verdict in verdicts(list(copies)).items():
        assert verdict["config"] == {**ours[copies[copy]]["config"], "no_restart": False}, copy


def test_valid_files_fit_the_schema_and_misshapen_ones_do_not(files, tmp_path):
    mistakes = [
        "max_wrokers: 1",
        "max_workers: -1",
        "provider: {type: plugin}",
        "provider: {type: kubernetes}",
        "available_node_types: {ray.head.default: {resources: {CPU: many}}}",
    ]
    misshapen = [write(tmp_path / f"bad-{i}.yaml", text) for i, text in enumerate(mistakes)]
    assert not any(verdict["valid"] for verdict in verdicts(misshapen).values())
    unfit = run_oracle("schema_oracle.py", SCHEMA, *files, *EXAMPLES, *misshapen)
    assert unfit == list(map(str, misshapen))


def test_every_key_of_rays_schema_is_known():
    [path] = ray_bin().parent.glob("lib/python3.??/site-packages/ray/autoscaler/ray-schema.json")
    rays = json.loads(path.read_bytes())["properties"]
    ours = json.loads(autoscaler("schema").stdout)["properties"]
    pairs = [(rays, ours)] + [
        (rays[k]["properties"], ours[k]["properties"]) for k in ("auth", "docker")
    ]
    pairs.append(
        (
            rays["available_node_types"]["patternProperties"][".*"]["properties"],
            ours["available_node_types"]["additionalProperties"]["properties"],
        )
    )
    for ray_keys, our_keys in pairs:
        marked = ("(legacy)", "(not in stock Ray)", "(legacy, no effect)")
        unmarked = {k for k, key in our_keys.items() if not key["description"].endswith(marked)}
        assert unmarked == set(ray_keys)
