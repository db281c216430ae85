# Lossless RoCE as NVIDIA recommends it: DSCP 26 on priority 3 with PFC, ToS 106, CNPs on DSCP 48.
ports:
  rails:
    match: {name: "ens*", function: pf}
    min-ports: 8
    profile: lossless
