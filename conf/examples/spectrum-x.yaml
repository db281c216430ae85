# The QoS values of Spectrum-X: DSCP 24 on priority 3. The VFs follow their PF's ToS.
ports:
  rails:
    match: {name: "ens*", function: pf}
    profile: lossless
    tos: 96
    # These need mstreg or mlxreg:
    # accel:
    #   roce_adp_retrans_en: 1
    #   roce_tx_window_en: 1
    #   roce_slow_restart_en: 0
    #   roce_slow_restart_idle_en: 0
    #   adaptive_routing_forced_en: 1
  vfs:
    match: {parent: "ens*"}
    min-ports: 0
    profile: lossless
