apiVersion: apps/v1
kind: Deployment
metadata:
  name: stepwell-flower
spec:
  replicas: 1
  selector:
    matchLabels: {app: stepwell-flower}
  template:
    metadata:
      labels: {app: stepwell-flower}
    spec:
      terminationGracePeriodSeconds: 10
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
        - name: flower
          image: stepwell:0.1.0
          args: [flower, --host, 0.0.0.0, --port, "5555"]
          env:
            - name: STEPWELL_REDIS_URL
              valueFrom:
                secretKeyRef: {name: stepwell, key: STEPWELL_REDIS_URL}
            - name: STEPWELL_FLOWER_LOGIN
              valueFrom:
                secretKeyRef: {name: stepwell, key: STEPWELL_FLOWER_LOGIN}
          ports:
            - {name: http, containerPort: 5555}
          startupProbe:
            httpGet: {path: /healthcheck, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthcheck, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 512Mi}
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
  name: stepwell-flower
spec:
  selector: {app: stepwell-flower}
  ports:
    - {name: http, port: 5555, targetPort: http}
