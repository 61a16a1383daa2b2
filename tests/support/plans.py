"""`plan` on a folder that holds a cluster.yaml and a state.json."""

import json
from collections import Counter

from support.program import autoscaler


def plan(folder, *flags):
    arguments = [folder / "cluster.yaml", "--state", folder / "state.json", "--json", *flags]
    return json.loads(autoscaler("plan", *arguments).stdout)


def placed_requests(result):
    counts = Counter()
    for placement in result["placements"]:
        nodes = placement["new_nodes"] + len(placement.get("instance_ids", []))
        for holding in placement["holds"]:
            counts[holding.get("request")] += nodes * holding["count"]
    return sum(count for request, count in counts.items() if request is not None)


def plan_while_booting(folder, launches):
    return plan(folder, *(f"--booting={kind}={count}" for kind, count in launches.items()))
