# shellcheck shell=bash
# LLDP frames of our own, laid out by IEEE 802.1AB and 802.1Qaz. No switch sent them. All values are in hex.

hex_of() {
    printf '%s' "$1" | od -An -v -tx1 | tr -d ' \n'
}

# tlv TYPE VALUE...
tlv() {
    local IFS='' value
    value=${*:2}
    printf '%04x%s' $(($1 << 9 | ${#value} / 2)) "$value"
}

# dcbx SUBTYPE VALUE...
dcbx() {
    tlv 127 0080c2 "$@"
}

# frame MAC PORT TTL TLV...
frame() {
    local IFS=''
    echo "0180c200000e${1}88cc$(tlv 1 04 "$1")$(tlv 2 05 "$(hex_of "$2")")$(tlv 3 "$3")${*:4}0000"
}

# pcap FRAME...: the bytes of a big-endian capture file.
pcap() {
    local frame file=a1b2c3d40002000400000000000000000004000000000001
    for frame; do
        file+=$(printf '%016x%08x%08x%s' 0 $((${#frame} / 2)) $((${#frame} / 2)) "$frame")
    done
    # shellcheck disable=SC2001 # bash before 5.2 cannot refer to the match
    printf '%b' "$(sed 's/../\\x&/g' <<<"$file")"
}

# write_lldp_samples FOLDER
write_lldp_samples() {
    local leaf=020000000001 spine=020000000002 arp
    arp=ffffffffffff${leaf}08060001080006040001${leaf}c0000201000000000000c0000202

    # Willing or not, the classes that can be lossless, and the priorities that are.
    pcap "$(frame $leaf swp1 0078 "$(dcbx 0b 08 08)")" "$arp" \
        "$(frame $leaf swp1 0078 "$(dcbx 0b 83 a1)")" \
        "$(frame $spine Ethernet1/1 001e "$(tlv 5 "$(hex_of spine)")" "$(dcbx 0b 02 00)")" >"$1/pfc.pcap"

    # Flags, then each priority's class, each class's share, and its algorithm.
    pcap "$(frame $leaf swp2 0078 "$(dcbx 09 03 00010020 283c000000000000 0202000000000000)")" \
        "$(frame $leaf swp2 0078 "$(dcbx 09 80 76543210 0a0a0a0a0a0a1414 0202020202020202)" \
            "$(dcbx 0a 00 00010000 3232000000000000 0202000000000000)")" \
        "$(frame $spine swp3 0078 "$(tlv 127 00120f 04 2400)" "$(dcbx 08 08 00)")" >"$1/ets.pcap"

    # A priority and a selector, then the protocol.
    pcap "$(frame $leaf swp4 0078 "$(tlv 5 "$(hex_of leaf)")" "$(dcbx 0b 08 18)" \
        "$(dcbx 0c 00 84 0cbc 64 12b7)")" >"$1/app.pcap"
}
