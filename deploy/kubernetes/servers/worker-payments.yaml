apiVersion: apps/v1
kind: Deployment
metadata:
  name: stepwell-worker-payments
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app: stepwell-worker-payments}
  template:
    metadata:
      labels: {app: stepwell-worker-payments}
    spec:
      # Longer than the longest timeout of a fetch, or a stop can interrupt an only_once call.
      terminationGracePeriodSeconds: 120
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - {name: tmp, emptyDir: {}}
      containers:
        - name: worker
          image: stepwell:0.1.0
          args: [worker, --pool, payments, --concurrency, "100", --health-host, 0.0.0.0, --health-port, "8449"]
          envFrom:
            - configMapRef: {name: stepwell}
            - secretRef: {name: stepwell}
          ports:
            - {name: health, containerPort: 8449}
          # A rollout waits for this before it stops the next old worker.
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
