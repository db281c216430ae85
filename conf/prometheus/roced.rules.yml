# Alerts on what roced writes to daemon.metrics-file. Add this file to rule_files in prometheus.yml.
groups:
  - name: roced
    rules:
      - alert: RocedPortDegraded
        expr: roced_port_state{state=~"degraded|missing"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.port }} on {{ $labels.instance }} is {{ $labels.state }}. See rocectl status."

      # An empty port is the host's own settings.
      - alert: RocedSettingDrifted
        expr: roced_setting_in_sync == 0 unless on (instance, port) roced_port_held == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.key }} is not as declared on {{ $labels.instance }}{{ with $labels.port }}, port {{ . }}{{ end }}."

      - alert: RocedTooFewPorts
        expr: roced_rule_ports < roced_rule_min_ports
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Rule {{ $labels.rule }} finds only {{ $value }} ports on {{ $labels.instance }}."

      - alert: RocedRepeatedRepairs
        expr: increase(roced_writes_total{cause="drift"}[1h]) > 3.5
        labels: {severity: warning}
        annotations:
          summary: "Something keeps changing {{ $labels.key }} on {{ $labels.instance }}. See journalctl ROCE_EVENT=drift."

      # The three steps of a ToS change cost two flaps.
      - alert: RocedLinkFlapping
        expr: increase(roced_link_flaps_total[1h]) > 2.5
        labels: {severity: warning}
        annotations:
          summary: "roced keeps interrupting {{ $labels.port }} on {{ $labels.instance }}."

      - alert: RocedConfigRefused
        expr: roced_config_valid == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "roced on {{ $labels.instance }} has refused its files. See rocectl validate."

      # The file outlives the daemon, so this is how a dead one shows. It assumes a poll-interval well under 5m.
      - alert: RocedStale
        expr: timestamp(roced_last_pass_timestamp_seconds) - roced_last_pass_timestamp_seconds > 300
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "roced on {{ $labels.instance }} has stopped checking the ports."

      - alert: RocedPortHeldLong
        expr: roced_port_held == 1
        for: 12h
        labels: {severity: warning}
        annotations:
          summary: "Repairs of {{ $labels.port }} on {{ $labels.instance }} have been on hold for 12 hours."

      # A port that is missing has RocedPortDegraded. The wait lets a driver restart pass.
      - alert: RocedHostUnfit
        expr: roced_health_finding{severity="fail", id!="missing"} == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is unfit for RDMA jobs: {{ $labels.id }}{{ with $labels.port }} on {{ . }}{{ end }}. See rocectl health."

      # What is not enforced has alerts of its own above.
      - alert: RocedHealthWarning
        expr: roced_health_finding{severity="warn", id!="not-enforced"} == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has had {{ $labels.id }}{{ with $labels.port }} on {{ . }}{{ end }} for 30 minutes."

      - alert: RocedHealthUnknown
        expr: roced_health{health="unknown"} == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "roced on {{ $labels.instance }} manages no port, or cannot read one."

      # Too seldom for the finding link-flapping, and too often for a long job.
      - alert: RocedLinkUnsteady
        expr: increase(roced_port_carrier_losses_total[6h]) - increase(roced_link_flaps_total[6h]) > 3.5
        labels: {severity: warning}
        annotations:
          summary: "The link of {{ $labels.port }} on {{ $labels.instance }} keeps going down. See rocectl history."

      - alert: RocedLinkSlowedDown
        expr: 0 < roced_port_speed_bytes < max_over_time(roced_port_speed_bytes[1d])
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The link of {{ $labels.port }} on {{ $labels.instance }} is slower than it was."

      - alert: RocedLinkErrors
        expr: increase(roced_link_errors_total[1h]) > 100
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.port }} on {{ $labels.instance }} counts {{ $labels.kind }} errors. Check its cable."

      - alert: RocedDiscards
        expr: rate(roced_discards_total[5m]) > 100
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.port }} on {{ $labels.instance }} keeps dropping packets ({{ $labels.direction }})."

      - alert: RocedOutOfBuffer
        expr: rate(roced_out_of_buffer_total[5m]) > 100
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "An application on {{ $labels.instance }} posts too few receive buffers for {{ $labels.port }}."
