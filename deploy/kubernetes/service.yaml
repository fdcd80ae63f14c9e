apiVersion: v1
kind: Service
metadata:
  name: jedi
  labels: { app.kubernetes.io/name: jedi }
spec:
  selector: { app.kubernetes.io/name: jedi }
  ports:
    - { name: http, port: 80, targetPort: http }
