# For the API and the workers. URLs with passwords, and secret config, go in the Secret `stepwell`.
apiVersion: v1
kind: ConfigMap
metadata:
  name: stepwell
data:
  STEPWELL_AUTH: "true"
  STEPWELL_LOG_FORMAT: json
