# Lossless over a long cable, with a receive buffer of its own. The sizes that fit depend on the card:
# "rocectl show" gives the present ones.
ports:
  rails:
    match: {name: "ens*", function: pf}
    profile: lossless
    mtu: 4200
    cable-length: 30
    buffers:
      prio-buffer: [0, 0, 0, 1, 0, 0, 0, 0]
      size: [30848, 230912, 0, 0, 0, 0, 0, 0]
