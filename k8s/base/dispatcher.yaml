apiVersion: apps/v1
kind: Deployment
metadata:
  name: dispatcher
spec:
  # An old pod goes only once its successor has stayed ready for a few of its own checks.
  minReadySeconds: 15
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  selector:
    matchLabels: { app.kubernetes.io/component: dispatcher }
  template:
    metadata:
      labels: { app.kubernetes.io/component: dispatcher }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9097" }
    spec:
      terminationGracePeriodSeconds: 30
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/component: dispatcher }
      containers:
        - name: dispatcher
          image: belfry
          args: [dispatcher, "--grpc=:9091", "--metrics=:9097"]
          envFrom:
            - configMapRef: { name: belfry }
            - secretRef: { name: belfry }
          ports:
            - { name: grpc, containerPort: 9091 }
            - { name: metrics, containerPort: 9097 }
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 5
          resources:
            requests: { cpu: 100m, memory: 64Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: scratch, mountPath: /tmp }
      volumes:
        - name: scratch
          emptyDir: { sizeLimit: 64Mi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: dispatcher
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/component: dispatcher }
