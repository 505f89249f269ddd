apiVersion: apps/v1
kind: Deployment
metadata:
  name: notifier
spec:
  # An old pod goes only once its successor has stayed ready for a few of its own checks.
  minReadySeconds: 15
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  selector:
    matchLabels: { app.kubernetes.io/component: notifier }
  template:
    metadata:
      labels: { app.kubernetes.io/component: notifier }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9099" }
    spec:
      # Deliveries under way get 20 seconds.
      terminationGracePeriodSeconds: 60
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
            matchLabels: { app.kubernetes.io/component: notifier }
      containers:
        - name: notifier
          image: belfry
          args: [notifier, "--grpc=:9093", "--metrics=:9099"]
          envFrom:
            - configMapRef: { name: belfry }
            - secretRef: { name: belfry }
            - secretRef: { name: belfry-mail, optional: true }
          ports:
            - { name: grpc, containerPort: 9093 }
            - { name: metrics, containerPort: 9099 }
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 5
          # Calls still come until the Service has dropped the pod.
          lifecycle:
            preStop: { sleep: { seconds: 5 } }
          resources:
            requests: { cpu: 50m, memory: 64Mi }
            limits: { memory: 256Mi }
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
  name: notifier
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/component: notifier }
---
apiVersion: v1
kind: Service
metadata:
  name: notifier
spec:
  selector: { app.kubernetes.io/component: notifier }
  ports:
    - { name: grpc, port: 9093 }
