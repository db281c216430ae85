# Lossless with the ECN bits of the ToS clear. Under load RoCE gets 90% of the link, and CNPs go first.
ports:
  rails:
    match: {name: "ens*", function: pf}
    profile: lossless
    tos: 104
    ets:
      prio-tc: [0, 0, 0, 3, 0, 0, 6, 0]
      tsa: [ets, strict, strict, ets, strict, strict, strict, strict]
      share: [10, 0, 0, 90, 0, 0, 0, 0]
