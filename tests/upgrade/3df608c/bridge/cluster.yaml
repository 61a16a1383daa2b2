{
 "cluster_name": "test",
 "provider": {
  "type": "external",
  "module": "folder_nodes.Plain",
  "listing_lag_s": 0,
  "folder": "cloud",
  "disable_node_updaters": true,
  "gcs_address": "127.0.0.1:6379"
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
  "worker": {
   "resources": {
    "CPU": 1
   },
   "node_config": {},
   "min_workers": 2,
   "price_per_hour": 0.5
  }
 }
}
