apiVersion: apps/v1
kind: Deployment
metadata:
  name: executor
spec:
  # An old pod goes only once its successor has stayed ready for a few of its own checks.
  minReadySeconds: 15
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  selector:
    matchLabels: { app.kubernetes.io/component: executor }
  template:
    metadata:
      labels: { app.kubernetes.io/component: executor }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9098" }
    spec:
      # The drain is as long as a task's longest time limit, so that it cuts no run short. The pod ends with its last run.
      terminationGracePeriodSeconds: 605100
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
          image: belfry-full
          args: [executor, "--grpc=:9092", "--metrics=:9098", "--node-id=$(POD_NAME)", "--workspace-dir=/tmp/workspaces", "--drain-timeout=168h", "--slots=16"]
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
          # The executor reads this limit: each of 16 slots can count on 384 MiB, and an agent's process may have 4 GiB.
          # All of it is requested, since a node that runs short first evicts the pods that use more than they asked for.
          resources:
            requests: { cpu: 250m, memory: 8Gi }
            limits: { memory: 8Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: scratch, mountPath: /tmp }
      volumes:
        # Room for 16 workspaces of 2 GiB. A full volume fails a write, where a full emptyDir would get the pod evicted.
        - name: scratch
          ephemeral:
            volumeClaimTemplate:
              spec:
                accessModes: [ReadWriteOnce]
                resources: { requests: { storage: 40Gi } }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: executor
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/component: executor }
