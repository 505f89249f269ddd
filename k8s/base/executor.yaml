apiVersion: apps/v1
kind: Deployment
metadata:
  name: executor
spec:
  selector:
    matchLabels: { app.kubernetes.io/component: executor }
  template:
    metadata:
      labels: { app.kubernetes.io/component: executor }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9098" }
    spec:
      # The drain, and then an ack-wait in which to stop what is left and record it.
      terminationGracePeriodSeconds: 660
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
            matchLabels: { app.kubernetes.io/component: executor }
      containers:
        - name: executor
          image: belfry
          args: [executor, "--grpc=:9092", "--metrics=:9098", "--node-id=$(POD_NAME)", "--workspace-dir=/tmp/workspaces", "--drain-timeout=10m"]
          envFrom:
            - configMapRef: { name: belfry }
            - secretRef: { name: belfry }
            - secretRef: { name: belfry-models, optional: true }
          env:
            - name: POD_NAME
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
            - { name: HOME, value: /tmp }
          ports:
            - { name: grpc, containerPort: 9092 }
            - { name: metrics, containerPort: 9098 }
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 5
          resources:
            requests: { cpu: 250m, memory: 512Mi, ephemeral-storage: 10Gi }
            limits: { memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: scratch, mountPath: /tmp }
      volumes:
        - name: scratch
          emptyDir: { sizeLimit: 10Gi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: executor
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/component: executor }
