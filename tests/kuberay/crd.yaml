# Stands in for KubeRay's CRD in all but the `reference` tests. It has the same names, defaults and
# status subresource, and checks nothing else.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rayclusters.ray.io
spec:
  group: ray.io
  scope: Namespaced
  names: {kind: RayCluster, plural: rayclusters}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                workerGroupSpecs:
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      replicas: {type: integer, default: 0}
                      minReplicas: {type: integer, default: 0}
                      maxReplicas: {type: integer, default: 2147483647}
                      numOfHosts: {type: integer, default: 1}
