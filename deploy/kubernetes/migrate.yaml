# Run it to its end before applying servers/, at first and for each upgrade. See docs/operations.md.
apiVersion: batch/v1
kind: Job
metadata:
  name: stepwell-migrate
spec:
  backoffLimit: 3
  template:
    spec:
      restartPolicy: Never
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
        - name: migrate
          image: stepwell:0.1.0
          args: [migrate]
          env:
            - name: STEPWELL_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: stepwell, key: STEPWELL_DATABASE_URL}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
