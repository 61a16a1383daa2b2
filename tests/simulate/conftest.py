import json

import pytest
from support.cluster import node_type
from support.program import autoscaler
from support.sandbox import sandbox_config


@pytest.fixture
def simulate(tmp_path):
    def run(workload, *configs, args=(), expect=0):
        paths = []
        usual = sandbox_config(cpu=node_type({"CPU": 4}, price_per_hour=1), idle_seconds=300)
        for index, config in enumerate(configs or [usual]):
            paths.append(tmp_path / f"cluster{index}.yaml")
            paths[-1].write_text(json.dumps(config))
        (tmp_path / "work.yaml").write_text(json.dumps(workload))
        return autoscaler(
            "simulate", *paths, "--workload", tmp_path / "work.yaml", *args, expect=expect
        )

    return run


@pytest.fixture
def results(simulate):
    return lambda *inputs: json.loads(simulate(*inputs, args=["--json"]).stdout)["results"]
