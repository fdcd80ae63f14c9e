apiVersion: apps/v1
kind: Deployment
metadata:
  name: jedi
spec:
  # The autoscaler sets the number of replicas.
  selector:
    matchLabels: { app.kubernetes.io/name: jedi }
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  template:
    metadata:
      labels: { app.kubernetes.io/name: jedi }
    spec:
      automountServiceAccountToken: false
      # A service named jedi would otherwise set JEDI_* variables.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 135 # preStop, drain_timeout, and time to write the log
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: jedi }
      containers:
        - name: jedi
          image: jedi-ladder
          ports:
            - { name: http, containerPort: 8000 }
          envFrom:
            - secretRef: { name: jedi }
          env:
            # Named, so that a pod without it does not start and keep a log that dies with it.
            - name: JEDI_LOG_URL
              valueFrom:
                secretKeyRef: { name: jedi, key: JEDI_LOG_URL }
          # /health asks no rung and no database, so their outages restart nothing.
          startupProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # New requests keep arriving until every node has heard that the pod is going.
            preStop:
              exec: { command: [sleep, "5"] }
          resources:
            requests: { cpu: 500m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/jedi, readOnly: true }
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: config, configMap: { name: jedi } }
        - { name: data, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
