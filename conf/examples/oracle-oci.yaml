# The marking of Oracle's cloud, where jobs run with NCCL_IB_TC=41: DSCP 10. PFC is left as it is.
ports:
  rails:
    match: {name: "ens*", function: pf}
    trust: dscp
    tos: 41
    roce-version: 2
