apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: jedi
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: jedi }
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: jedi
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: jedi }
