# The firmware negotiates PFC with the switch, and the host adds only trust and ECN. This replaces:
#
#   mlnx_qos -i IF -d fw --trust dscp
#   echo 1 > /sys/class/net/IF/ecn/roce_np/enable/N    for N from 0 to 7, and for roce_rp too
#   sysctl -w net.ipv4.tcp_ecn=1
ports:
  rails:
    match: {name: "ens*", function: pf}
    dcbx: firmware
    trust: dscp
    ecn: {np: on, rp: all}
    # The firmware's agent has to be enabled once, with "rocectl firmware apply":
    # firmware: {LLDP_NB_DCBX_Pn: true, LLDP_NB_TX_MODE_Pn: 2, LLDP_NB_RX_MODE_Pn: 2}
host:
  sysctl:
    net.ipv4.tcp_ecn: 1
