image:
  # Required: where you pushed the image of packaging/Containerfile.
  repository: ""
  # By default the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The configuration of roce.yaml(5), as a mapping or as text. With none, nothing is managed.
# A change reaches the running pods in a minute or two, on all nodes at once.
config:
# Further files by name, such as 60-rack7.yaml. That of `config` is 50-values.yaml.
configFiles: {}

# Copy the verdict of rocectl health to node-feature-discovery, which makes labels of it.
features:
  enabled: false
  folder: /etc/kubernetes/node-feature-discovery/features.d
  resources:
    requests: {cpu: 1m, memory: 8Mi}

daemon:
  # false where the host runs roced.service: the pod then only publishes that one's verdict.
  enabled: true
  # Only for sysctl.*, irq-affinity, max-read-request, accel.* and firmware.*.
  privileged: false
  # When a pod is ready. With in-sync, a rolling update stops at nodes whose ports are not as declared.
  readiness: running
  resources:
    requests: {cpu: 10m, memory: 32Mi}
  # Such as the folder of daemon.metrics-file.
  extraVolumeMounts: []
extraVolumes: []

nodeSelector:
  kubernetes.io/os: linux
affinity: {}
# A tainted node's ports need keeping too.
tolerations:
  - operator: Exists
priorityClassName: system-node-critical
maxUnavailable: 10%
podAnnotations: {}
podLabels: {}
