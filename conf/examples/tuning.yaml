# A host for high throughput, and what it is expected to be.
# The tuning is written and kept. Everything under expect and firmware is only compared.
ports:
  rails:
    match: {driver: mlx5_core, function: pf}

    irq-affinity: local           # the card's NUMA node; stop irqbalance, which would move them again
    max-read-request: 4096

    accel:                        # needs mstflint
      roce_adp_retrans_en: 1
    firmware:                     # needs mstflint; rocectl firmware apply writes these
      PCI_WR_ORDERING: per_mkey
      CNP_DSCP_Pn: 48             # _Pn is this port: _P1 or _P2

    expect:
      state: active
      rate: 100Gbit
      pcie: full
      firmware: ">=16.27.1016"

host:
  cpu-governor: performance
  expect:
    driver: "ofed >=5.0"
    memlock: {logins: unlimited, slurmd: unlimited}
    modules: [ib_uverbs, rdma_ucm]
    module-params:
      ib_core: {netns_mode: true}
    services:
      openibd: [enabled, active]
      opensmd: [disabled, inactive]
