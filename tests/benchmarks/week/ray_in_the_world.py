"""ray_in_the_world CONFIG WORKLOAD: `autoscaler simulate --json`, with Ray's v2 scheduler deciding.

It needs a Python that has Ray.
"""

import base64
import json
import subprocess
import sys
from pathlib import Path

import yaml
from benchmarks.ray_schedulers import v2_decide, v2_request
from ray.core.generated.autoscaler_pb2 import ClusterResourceState
from support.paths import BUILD_DIR


def main(config_path, workload_path):
    config = yaml.safe_load(Path(config_path).read_text())
    command = [BUILD_DIR / "tests/benchmarks/week/world_for_ray", config_path, workload_path]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as world:
        for line in world.stdout:
            question = json.loads(line)
            if "results" in question:
                print(line, end="")
                break
            state = ClusterResourceState.FromString(base64.b64decode(question["state"]))
            answer = v2_decide(v2_request(config, state, question["booting"]))
            print(json.dumps(answer), file=world.stdin, flush=True)
    return world.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
