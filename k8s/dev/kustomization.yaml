# One copy of each service, with PostgreSQL and NATS. Its passwords are public: use it on your own machine only.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: belfry
resources: [../base, postgres.yaml, nats.yaml]
# A laptop's cluster has no 8 GiB to set aside.
patches:
  - target: { kind: Deployment, name: executor }
    patch: '[{ "op": "replace", "path": "/spec/template/spec/containers/0/resources/requests/memory", "value": "512Mi" }]'
secretGenerator:
  - name: belfry
    literals:
      - BELFRY_DATABASE_URL=postgres://belfry:development@postgres:5432/belfry?sslmode=disable
      - BELFRY_NATS_URL=nats://development@nats:4222
      - BELFRY_SECRET_KEY=for-development-only-0123456789abcdef
