# Broadcom's convention: DSCP 26 on priority 3, CNPs on priority 7. On bnxt_en the profile also puts
# RoCE in class 1 with half of the link, and CNPs in the strict class 2.
ports:
  rails:
    match: {driver: bnxt_en, function: pf}
    profile: lossless
    tos: 104
    dscp-map: {26: 3, 48: 7}
    roce-priority: 3
    # With Broadcom's own bnxt_re, or a mainline one that has cc_config in debugfs:
    # ecn: {np: on, rp: all, cnp-dscp: 48, cnp-priority: 7}
