apiVersion: apps/v1
kind: Deployment
metadata:
  name: stepwell-api
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app: stepwell-api}
  template:
    metadata:
      labels: {app: stepwell-api}
    spec:
      terminationGracePeriodSeconds: 30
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
        - name: api
          image: stepwell:0.1.0
          args: [api, --host, 0.0.0.0, --port, "8448"]
          envFrom:
            - configMapRef: {name: stepwell}
            - secretRef: {name: stepwell}
          ports:
            - {name: http, containerPort: 8448}
          startupProbe:
            tcpSocket: {port: http}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          # Not /healthz, which fails while Postgres is down: a restart would not cure that.
          livenessProbe:
            tcpSocket: {port: http}
            timeoutSeconds: 5
          lifecycle:
            # Requests still arrive until the Service has dropped this pod.
            preStop:
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
---
apiVersion: v1
kind: Service
metadata:
  name: stepwell-api
spec:
  selector: {app: stepwell-api}
  ports:
    - {name: http, port: 8448, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: stepwell-api
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: stepwell-api}
