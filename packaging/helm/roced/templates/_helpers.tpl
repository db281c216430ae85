{{- define "roced.name" -}}
{{ contains "roced" .Release.Name | ternary .Release.Name (printf "%s-roced" .Release.Name) }}
{{- end }}

{{- define "roced.selector" -}}
app.kubernetes.io/name: roced
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "roced.labels" -}}
{{ include "roced.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
{{- end }}

{{- define "roced.image" -}}
{{- $repository := required "Set image.repository to where you pushed the image." .Values.image.repository -}}
image: {{ printf "%s:%s" $repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end }}

{{/* One configuration file, from a mapping or from text. */}}
{{- define "roced.file" -}}
{{ kindIs "string" . | ternary . (printf "%s\n" (toYaml .)) | toJson }}
{{- end }}
