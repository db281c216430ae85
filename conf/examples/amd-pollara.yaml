# The values of AMD Pollara fabrics: DSCP 10 on priority 0 with 99% of the link, and CNPs on DSCP 46 in a
# strict class of at most 10 Gbit/s. Applications set the ToS, 40.
#
# This is for the other NICs on such a fabric. Pollara's own driver, ionic, has no DCB interface in Linux 6.12.
ports:
  rails:
    match: {name: "ens*", function: pf}
    dcbx: host
    dscp-map: {0-9: 1, 10: 0, 46: 6}
    pfc: [0]
    pause: off
    ecn: {cnp-dscp: 46, cnp-priority: 6}
    ets:
      prio-tc: [0, 1, 1, 1, 1, 1, 6, 1]
      tsa: [ets, ets, strict, strict, strict, strict, strict, strict]
      share: [99, 1, 0, 0, 0, 0, 0, 0]
      max-rate: [0, 0, 0, 0, 0, 0, 10Gbit, 0]
