# The switch sets PFC and ETS through DCBX. A port is out of sync when the ToS leads to a priority
# for which the switch has not turned PFC on.
ports:
  rails:
    match: {name: "ens*", function: pf}
    profile: switch-managed
