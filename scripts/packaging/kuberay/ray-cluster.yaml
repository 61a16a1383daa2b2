# A RayCluster that this autoscaler scales. Only autoscalerOptions.image is needed for that; the
# annotations are optional. See docs/providers/kuberay.md.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: example
  annotations:
    autoscaler/max-price-per-hour: "20"
spec:
  rayVersion: "2.54.0"
  enableInTreeAutoscaling: true
  autoscalerOptions:
    version: v2
    image: registry.example.com/autoscaler:0.2.0  # Built from the Containerfile beside this file.
    idleTimeoutSeconds: 60
  headGroupSpec:
    rayStartParams:
      num-cpus: "0"
    template:
      metadata:
        annotations:
          autoscaler/price-per-hour: "0.10"
      spec:
        containers:
          - name: ray-head
            image: rayproject/ray:2.54.0
            resources:
              limits: {cpu: "2", memory: 8Gi}
  workerGroupSpecs:
    - groupName: spot
      minReplicas: 0
      maxReplicas: 20
      rayStartParams: {}
      template:
        metadata:
          annotations:
            autoscaler/price-per-hour: "0.06"
            # After three minutes without a spot machine, the demand moves to another group.
            autoscaler/unschedulable-wait-seconds: "180"
        spec:
          nodeSelector:
            cloud.google.com/gke-spot: "true"
          containers:
            - name: ray-worker
              image: rayproject/ray:2.54.0
              resources:
                limits: {cpu: "4", memory: 16Gi}
    - groupName: on-demand
      minReplicas: 0
      maxReplicas: 10
      rayStartParams: {}
      template:
        metadata:
          annotations:
            autoscaler/price-per-hour: "0.19"
        spec:
          containers:
            - name: ray-worker
              image: rayproject/ray:2.54.0
              resources:
                limits: {cpu: "4", memory: 16Gi}
    - groupName: gpu
      minReplicas: 0
      maxReplicas: 4
      idleTimeoutSeconds: 300
      rayStartParams: {}
      template:
        metadata:
          annotations:
            autoscaler/price-per-hour: "0.85"
        spec:
          containers:
            - name: ray-worker
              image: rayproject/ray:2.54.0-gpu
              resources:
                limits: {cpu: "8", memory: 32Gi, nvidia.com/gpu: "1"}
