{{- $daemon := .Values.daemon }}
{{- $publishes := or .Values.features.enabled (not $daemon.enabled) }}
{{- if and (not $daemon.enabled) (or .Values.config .Values.configFiles) }}
{{- fail "With daemon.enabled=false the host's own files are in force, so config would have no effect." }}
{{- end }}
{{- $hasAppArmorField := semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ include "roced.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "roced.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "roced.selector" . | nindent 6 }}
  minReadySeconds: 10
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      # The new daemon could not start beside the old one, which holds the lock.
      maxSurge: 0
      maxUnavailable: {{ .Values.maxUnavailable }}
  template:
    metadata:
      # No checksum of the configuration here: the daemon reloads it by itself.
      labels:
        {{- include "roced.labels" . | nindent 8 }}
        {{- with .Values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      annotations:
        {{- if and $daemon.enabled (not $hasAppArmorField) }}
        container.apparmor.security.beta.kubernetes.io/roced: unconfined
        {{- end }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      hostNetwork: {{ $daemon.enabled }}
      automountServiceAccountToken: false
      enableServiceLinks: false
      priorityClassName: {{ .Values.priorityClassName | quote }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      affinity: {{ toJson .Values.affinity }}
      tolerations: {{ toJson .Values.tolerations }}
      securityContext:
        # Root owns the files in sysfs and the daemon's socket.
        runAsUser: 0
        seccompProfile: {type: RuntimeDefault}
        # SELinux lets no ordinary container write to the host's folders.
        seLinuxOptions: {type: spc_t}
      containers:
        {{- if $daemon.enabled }}
        - name: roced
          {{- include "roced.image" . | nindent 10 }}
          command: [roced]
          securityContext:
            readOnlyRootFilesystem: true
            {{- if $daemon.privileged }}
            privileged: true
            {{- else }}
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL], add: [NET_ADMIN]}
            {{- if $hasAppArmorField }}
            # The runtimes' default profile forbids writing to /sys.
            appArmorProfile: {type: Unconfined}
            {{- end }}
            {{- end }}
          resources: {{ toJson $daemon.resources }}
          readinessProbe:
            exec:
              {{- if eq $daemon.readiness "in-sync" }}
              command: [sh, -c, rocectl ping && rocectl status --brief]
              {{- else }}
              command: [rocectl, ping]
              {{- end }}
            periodSeconds: 10
            timeoutSeconds: 10
          # As patient as the unit's watchdog, since firmware can be slow. A restart repairs no port, so none counts.
          livenessProbe:
            exec:
              command: [rocectl, ping]
            periodSeconds: 60
            timeoutSeconds: 30
            failureThreshold: 4
          volumeMounts:
            - {name: config, mountPath: /etc/roce, readOnly: true}
            - {name: run, mountPath: /run/roced}
            - {name: state, mountPath: /var/lib/roced}
            - {name: udev, mountPath: /run/udev, readOnly: true}
            - {name: devices, mountPath: /sys/devices}
            - {name: configfs, mountPath: /sys/kernel/config, mountPropagation: HostToContainer}
            - {name: debugfs, mountPath: /sys/kernel/debug, mountPropagation: HostToContainer}
            {{- if $daemon.privileged }}
            - {name: tmp, mountPath: /tmp}
            {{- end }}
            {{- with $daemon.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
        {{- end }}
        {{- if $publishes }}
        - name: features
          {{- include "roced.image" . | nindent 10 }}
          command: [/usr/share/roced/roced-publish-features, /features.d]
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          resources: {{ toJson .Values.features.resources }}
          volumeMounts:
            - {name: run, mountPath: /run/roced, readOnly: true}
            - {name: features, mountPath: /features.d}
        {{- end }}
      volumes:
        # The lock, the holds and the back-offs: shared with roced.service, and kept from one pod to the next.
        - {name: run, hostPath: {path: /run/roced, type: DirectoryOrCreate}}
        {{- if $publishes }}
        - {name: features, hostPath: {path: {{ .Values.features.folder | quote }}, type: DirectoryOrCreate}}
        {{- end }}
        {{- if $daemon.enabled }}
        - {name: config, configMap: {name: {{ include "roced.name" . }}}}
        # The last good configuration.
        - {name: state, hostPath: {path: /var/lib/roced, type: DirectoryOrCreate}}
        # So that a new port is left alone until it has its final name.
        - {name: udev, hostPath: {path: /run/udev, type: Directory}}
        - {name: devices, hostPath: {path: /sys/devices, type: Directory}}
        - {name: configfs, hostPath: {path: /sys/kernel/config, type: Directory}}
        - {name: debugfs, hostPath: {path: /sys/kernel/debug, type: Directory}}
        {{- if $daemon.privileged }}
        # The firmware tools' lock files must be the ones that an administrator's own run sees.
        - {name: tmp, hostPath: {path: /tmp, type: Directory}}
        {{- end }}
        {{- end }}
        {{- with .Values.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
