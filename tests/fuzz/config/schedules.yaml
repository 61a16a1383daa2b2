cluster_name: c
provider: {type: sandbox}
head_node_type: h
available_node_types:
  h: {resources: {CPU: 0}, node_config: {}}
  w: {resources: {CPU: 4}, node_config: {}, max_workers: 4}
schedules:
  day:
    time_zone: Europe/Berlin
    days: mon-fri
    from: "08:00"
    to: "19:00"
    node_types:
      w: {min_workers: 2, max_workers: 3, spare_workers: 1}
  night: {time_zone: UTC, days: [sat, sun], from: 22:00, to: "02:30", max_workers: 1}
