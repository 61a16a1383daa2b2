work:
  - {tasks: 9, seconds: 6, resources: {memory: 1Gi}, every_seconds: 5, times: 2}
  - {actors: 2, restartable: true, label_selector: {zone: "!in(a,b)"}}
  - {groups: 1, bundles: [{GPU: 1}], strategy: SPREAD, at_seconds: 3}
faults: [{kind: machine_lost, node_type: cpu, count: 1}]
node_types: {cpu: {capacity: 4, boot_seconds: 1}}
