{
 "cluster_name": "test",
 "provider": {
  "type": "process"
 },
 "max_workers": 50,
 "head_node_type": "head",
 "available_node_types": {
  "head": {
   "resources": {
    "CPU": 0
   },
   "node_config": {}
  },
  "single": {
   "resources": {
    "CPU": 1
   },
   "node_config": {},
   "min_workers": 1
  },
  "pair": {
   "resources": {
    "CPU": 1
   },
   "node_config": {},
   "min_workers": 1,
   "hosts_per_replica": 2
  }
 }
}
