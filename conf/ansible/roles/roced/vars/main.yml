roced_text: "{{ (roced_config if roced_config is string else roced_config | to_nice_yaml(indent=2)) | string }}"

roced_plan: "{{ roced_diff.stdout | from_json }}"

# What the daemon would write by itself: not to held ports, and only as far as on-drift lets it.
roced_writes: >-
  {%- set writes = [] -%}
  {%- for subject in roced_plan.ports + [roced_plan.host] if not subject.hold -%}
    {%- set policy = subject.on_drift | default('repair') -%}
    {%- for setting in subject.settings if setting.status == 'drifted' -%}
      {%- set interrupts = setting.disruptive and subject.carrier | default(false) -%}
      {%- if policy == 'repair' or (policy == 'repair-safe' and not interrupts) -%}
        {%- set _ = writes.append({'port': subject.name | default('host'), 'interrupts': interrupts}) -%}
      {%- endif -%}
    {%- endfor -%}
  {%- endfor -%}
  {{ writes }}

roced_interrupted_ports: "{{ roced_writes | selectattr('interrupts') | map(attribute='port') | unique | list }}"

roced_differences: >-
  {%- set lines = [] -%}
  {%- for subject in roced_plan.ports + [roced_plan.host] -%}
    {%- for setting in subject.settings if setting.status not in ['ok', 'skipped'] -%}
      {%- set _ = lines.append('%s: %s is %s, declared %s%s' % (subject.name | default('host'), setting.key,
          setting.have | to_json, setting.want | to_json,
          ' (interrupts traffic)' if setting.disruptive and subject.carrier | default(false) else '')) -%}
    {%- endfor -%}
  {%- endfor -%}
  {{ lines + roced_plan.problems | map(attribute='message') | list }}

# Drift is no failure where a hold or on-drift asks the daemon to leave it.
roced_failures: >-
  {%- set status = roced_wait.stdout | from_json -%}
  {%- set lines = status.problems | map(attribute='message') | list -%}
  {%- for subject in status.ports + [status.host] -%}
    {%- set tolerated = ['drifted', 'deferred']
        if subject.hold or subject.on_drift | default('repair') != 'repair' else [] -%}
    {%- for setting in subject.settings if setting.status not in ['ok', 'skipped'] + tolerated -%}
      {%- set _ = lines.append('%s: %s %s: %s' % (subject.name | default('host'), setting.key, setting.status,
          setting.detail)) -%}
    {%- endfor -%}
  {%- endfor -%}
  {{ lines }}
