"""`plan` on demand in the forms that Ray's GCS gives it."""

import json

from support.plans import plan

CLUSTER = """
provider: {type: sandbox}
max_workers: 10
head_node_type: head
available_node_types:
  head: {resources: {CPU: 0}, node_config: {}, max_workers: 0}
  worker: {resources: {CPU: 2}, node_config: {}, max_workers: 10}
"""


def plan_for(folder, count, **request):
    state = {"pending_resource_requests": [{"request": request, "count": str(count)}]}
    (folder / "cluster.yaml").write_text(CLUSTER)
    (folder / "state.json").write_text(json.dumps(state))
    return plan(folder)


def test_an_empty_selector_matches_every_type(tmp_path):
    result = plan_for(tmp_path, 3, resources_bundle={"CPU": 2}, label_selectors=[{}])
    assert result["launch"] == {"worker": 3}


def test_a_task_that_waits_for_its_group_launches_nothing(tmp_path):
    group = "7" * 36
    bundle = {f"CPU_group_{group}": 1, f"bundle_group_{group}": 0.001}
    assert plan_for(tmp_path, 1, resources_bundle=bundle)["launch"] == {}
