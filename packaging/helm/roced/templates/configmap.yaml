{{- if .Values.daemon.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "roced.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "roced.labels" . | nindent 4 }}
data:
  {{- with .Values.config }}
  50-values.yaml: {{ include "roced.file" . }}
  {{- end }}
  {{- range $name, $content := .Values.configFiles }}
  {{ $name }}: {{ include "roced.file" $content }}
  {{- end }}
{{- end }}
