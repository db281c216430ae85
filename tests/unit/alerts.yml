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

  - interval: 1m
    input_series:
      - {series: 'roced_health_finding{instance="a", port="p0", id="pause-storm", severity="fail"}', values: 1x40}
      - {series: 'roced_health_finding{instance="a", port="p1", id="missing", severity="fail"}', values: 1x40}
      - {series: 'roced_health_finding{instance="b", port="restarted", id="link-down", severity="fail"}', values: _x39 1 stale}
      - {series: 'roced_health_finding{instance="b", port="p0", id="link-errors", severity="warn"}', values: 1x40}
      - {series: 'roced_health_finding{instance="b", id="not-enforced", severity="warn"}', values: 1x40}
      - {series: 'roced_health{instance="b", health="unknown"}', values: 0x40}
      - {series: 'roced_health{instance="c", health="unknown"}', values: 1x40}
      - {series: 'roced_port_speed_bytes{instance="a", port="p0"}', values: 12500000000x10 3125000000x30}
      - {series: 'roced_port_speed_bytes{instance="a", port="down"}', values: 12500000000x10 0x30}
      - {series: 'roced_port_speed_bytes{instance="a", port="steady"}', values: 3125000000x40}
      - {series: 'roced_port_carrier_losses_total{instance="a", port="p0"}', values: 1x10 2x5 3x5 4x5 5x15}
      - {series: 'roced_link_flaps_total{instance="a", port="p0"}', values: 1x40}
      - {series: 'roced_port_carrier_losses_total{instance="a", port="retuned"}', values: 1x10 2x5 3x5 4x5 5x15}
      - {series: 'roced_link_flaps_total{instance="a", port="retuned"}', values: 0x10 1x5 2x30}
      - {series: 'roced_link_errors_total{instance="a", port="p0", kind="crc"}', values: 0+10x40}
      - {series: 'roced_link_errors_total{instance="a", port="old", kind="crc"}', values: 90000x40}
      - {series: 'roced_discards_total{instance="a", port="p0", direction="rx"}', values: 0+60000x40}
      - {series: 'roced_discards_total{instance="a", port="burst", direction="rx"}', values: 0x37 900000x3}
      - {series: 'roced_out_of_buffer_total{instance="a", port="p0"}', values: 0+60000x40}
      - {series: 'roced_out_of_buffer_total{instance="a", port="trickle"}', values: 0+60x40}
    alert_rule_test:
      - alertname: RocedHostUnfit
        eval_time: 39m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, port: p0, id: pause-storm}
            exp_annotations: {summary: "a is unfit for RDMA jobs: pause-storm on p0. See rocectl health."}
      - alertname: RocedHealthWarning
        eval_time: 39m
        exp_alerts:
          - exp_labels: {severity: warning, instance: b, port: p0, id: link-errors}
            exp_annotations: {summary: b has had link-errors on p0 for 30 minutes.}
      - alertname: RocedHealthUnknown
        eval_time: 39m
        exp_alerts:
          - exp_labels: {severity: warning, instance: c, health: unknown}
            exp_annotations: {summary: "roced on c manages no port, or cannot read one."}
      - alertname: RocedLinkUnsteady
        eval_time: 39m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, port: p0}
            exp_annotations: {summary: The link of p0 on a keeps going down. See rocectl history.}
      - alertname: RocedLinkSlowedDown
        eval_time: 39m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, port: p0}
            exp_annotations: {summary: The link of p0 on a is slower than it was.}
      - alertname: RocedLinkErrors
        eval_time: 39m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, port: p0, kind: crc}
            exp_annotations: {summary: p0 on a counts crc errors. Check its cable.}
      - alertname: RocedDiscards
        eval_time: 39m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, port: p0, direction: rx}
            exp_annotations: {summary: p0 on a keeps dropping packets (rx).}
      - alertname: RocedOutOfBuffer
        eval_time: 39m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, port: p0}
            exp_annotations: {summary: An application on a posts too few receive buffers for p0.}
