# For the API and the workers. URLs with passwords, and secret config, go in the Secret `stepwell`.
# The config of your processes is named STEPWELL_CONFIG_<PROCESS>_<NAME> or STEPWELL_CONFIG_GLOBAL_<NAME>.
apiVersion: v1
kind: ConfigMap
metadata:
  name: stepwell
data:
  STEPWELL_AUTH: "true"
  STEPWELL_LOG_FORMAT: json
