apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: belfry
labels:
  - pairs: { app.kubernetes.io/name: belfry }
    includeTemplates: true
resources: [namespace.yaml, network.yaml, migrate.yaml, api.yaml, dispatcher.yaml, executor.yaml, notifier.yaml]
configMapGenerator:
  - name: belfry
    literals: [BELFRY_LOG_FORMAT=json, BELFRY_DEFAULT_TIMEZONE=UTC, BELFRY_ACK_WAIT=30s]
