# Lossless on DSCP 40. The profile moves PFC to priority 5 by itself.
ports:
  rails:
    match: {name: "ens*", function: pf}
    profile: lossless
    tos: 162
