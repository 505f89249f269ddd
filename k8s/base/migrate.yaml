apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
spec:
  # A Job cannot be changed, so it has to be gone before the next release is applied.
  ttlSecondsAfterFinished: 60
  # Without a deadline, one that cannot pull its image or reach PostgreSQL would never end.
  activeDeadlineSeconds: 1800
  template:
    metadata:
      labels: { app.kubernetes.io/component: migrate }
    spec:
      restartPolicy: OnFailure
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: migrate
          image: belfry
          args: [migrate]
          envFrom:
            - configMapRef: { name: belfry }
            - secretRef: { name: belfry }
          resources:
            requests: { cpu: 50m, memory: 64Mi }
            limits: { memory: 256Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
