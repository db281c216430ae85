# For promtool test rules. Each alert has a series that must raise it, and some that must not.
rule_files: [../../conf/prometheus/roced.rules.yml]

tests:
  - interval: 1m
    input_series:
      - {series: 'roced_port_state{instance="a", port="p0", state="degraded"}', values: 1x20}
      - {series: 'roced_port_state{instance="a", port="p1", state="missing"}', values: 1x20}
      - {series: 'roced_port_state{instance="a", port="fine", state="in-sync"}', values: 1x20}
      - {series: 'roced_port_state{instance="a", port="fine", state="degraded"}', values: 0x20}
      - {series: 'roced_port_state{instance="a", port="restarted", state="missing"}', values: 0x7 1 1 1 0x9}
    alert_rule_test:
      - alertname: RocedPortDegraded
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, port: p0, state: degraded}
            exp_annotations: {summary: p0 on a is degraded. See rocectl status.}
          - exp_labels: {severity: critical, instance: a, port: p1, state: missing}
            exp_annotations: {summary: p1 on a is missing. See rocectl status.}

  - interval: 1m
    input_series:
      - {series: 'roced_setting_in_sync{instance="a", port="p0", key="pfc"}', values: 0x800}
      - {series: 'roced_setting_in_sync{instance="a", port="p0", key="tos"}', values: 1x800}
      - {series: 'roced_setting_in_sync{instance="a", key="cpu-governor"}', values: 0x800}
      - {series: 'roced_port_held{instance="a", port="p0"}', values: 0x800}
      - {series: 'roced_setting_in_sync{instance="b", port="p0", key="pfc"}', values: 0x800}
      - {series: 'roced_port_held{instance="b", port="p0"}', values: 1x800}
    alert_rule_test:
      - {alertname: RocedSettingDrifted, eval_time: 10m, exp_alerts: []}
      - alertname: RocedSettingDrifted
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, port: p0, key: pfc}
            exp_annotations: {summary: "pfc is not as declared on a, port p0."}
          - exp_labels: {severity: warning, instance: a, key: cpu-governor}
            exp_annotations: {summary: cpu-governor is not as declared on a.}
      - {alertname: RocedPortHeldLong, eval_time: 11h, exp_alerts: []}
      - alertname: RocedPortHeldLong
        eval_time: 13h
        exp_alerts:
          - exp_labels: {severity: warning, instance: b, port: p0}
            exp_annotations: {summary: Repairs of p0 on b have been on hold for 12 hours.}

  - interval: 1m
    input_series:
      - {series: 'roced_rule_ports{instance="a", rule="rails"}', values: 7x20}
      - {series: 'roced_rule_min_ports{instance="a", rule="rails"}', values: 8x20}
      - {series: 'roced_rule_ports{instance="b", rule="rails"}', values: 8x20}
      - {series: 'roced_rule_min_ports{instance="b", rule="rails"}', values: 8x20}
      - {series: 'roced_config_valid{instance="a"}', values: 1x20}
      - {series: 'roced_config_valid{instance="b"}', values: 0x20}
      - {series: 'roced_last_pass_timestamp_seconds{instance="a"}', values: 0+60x20}
      - {series: 'roced_last_pass_timestamp_seconds{instance="b"}', values: 0 60x19}
    alert_rule_test:
      - alertname: RocedTooFewPorts
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, rule: rails}
            exp_annotations: {summary: Rule rails finds only 7 ports on a.}
      - alertname: RocedConfigRefused
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, instance: b}
            exp_annotations: {summary: roced on b has refused its files. See rocectl validate.}
      - alertname: RocedStale
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, instance: b}
            exp_annotations: {summary: roced on b has stopped checking the ports.}

  - interval: 1m
    input_series:
      - {series: 'roced_writes_total{instance="a", port="p0", key="pfc", cause="drift"}', values: 0x70 1 2 3 4x20}
      - {series: 'roced_writes_total{instance="a", port="p0", key="tos", cause="drift"}', values: 0x70 1 2 3x21}
      - {series: 'roced_writes_total{instance="a", port="p0", key="tos", cause="hotplug"}', values: 0+1x95}
      - {series: 'roced_link_flaps_total{instance="a", port="p0"}', values: 0x70 1 2 3x21}
      - {series: 'roced_link_flaps_total{instance="a", port="new-tos"}', values: 0x70 1 2x22}
      - {series: 'roced_link_flaps_total{instance="a", port="rebooted"}', values: 9x70 0 1x22}
    alert_rule_test:
      - alertname: RocedRepeatedRepairs
        eval_time: 90m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, port: p0, key: pfc, cause: drift}
            exp_annotations: {summary: Something keeps changing pfc on a. See journalctl ROCE_EVENT=drift.}
      - alertname: RocedLinkFlapping
        eval_time: 90m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, port: p0}
            exp_annotations: {summary: roced keeps interrupting p0 on a.}
