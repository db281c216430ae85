# RoCE without PFC. Congestion is left to ECN.
ports:
  rails:
    match: {name: "ens*", function: pf}
    profile: lossy
