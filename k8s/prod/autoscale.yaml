apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: executor
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: executor }
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: External
      external:
        metric: { name: belfry_queue_depth }
        target: { type: AverageValue, averageValue: "4" }
    # An empty queue says nothing of how busy the executors are, and would scale them down while they are full.
    - type: External
      external:
        metric: { name: belfry_runs_running }
        target: { type: AverageValue, averageValue: "12" }
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 900
      policies: [{ type: Pods, value: 1, periodSeconds: 300 }]
