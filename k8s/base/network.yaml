# What every pod may do: be scraped, resolve names, and reach PostgreSQL, NATS and an OTLP collector on their usual ports.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: default
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: monitoring }
      ports: [port: metrics]
  egress:
    - ports: [{ port: 53, protocol: UDP }, port: 53, port: 5432, port: 4222, port: 4318]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: api
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/component: api }
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [port: http, port: grpc]
  egress:
    - to:
        - podSelector:
            matchLabels: { app.kubernetes.io/component: notifier }
      ports: [port: grpc]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: notifier
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/component: notifier }
  ingress:
    - from:
        - podSelector:
            matchLabels: { app.kubernetes.io/component: api }
      ports: [port: grpc]
---
# Work and deliveries may go anywhere but to link-local addresses, where clouds keep their credentials.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: outbound
spec:
  podSelector:
    matchExpressions:
      - { key: app.kubernetes.io/component, operator: In, values: [executor, notifier] }
  policyTypes: [Egress]
  egress:
    - to:
        - ipBlock: { cidr: 0.0.0.0/0, except: [169.254.0.0/16] }
        - ipBlock: { cidr: "2000::/3" }
        - namespaceSelector: {}
