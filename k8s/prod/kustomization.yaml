# Several copies, against outside servers. It needs the Secret that docs/kubernetes.md describes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: belfry
resources: [../base, autoscale.yaml]
replicas:
  - { name: api, count: 2 }
  - { name: dispatcher, count: 2 }
  - { name: notifier, count: 2 }
configMapGenerator:
  - name: belfry
    behavior: merge
    literals: [BELFRY_STREAM_REPLICAS=3]
