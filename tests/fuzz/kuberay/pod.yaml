metadata: {name: p, creationTimestamp: "2026-01-01T00:00:00Z", labels: {ray.io/group: cpu}}
status:
  phase: Pending
  conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]
