# rocectl qos writes only what differs, journals it, reports failures, and needs a hold for a managed key.
# shellcheck shell=bash
# lab-nic: connectx

nic_add mlx5

step "a write is journalled, and is not repeated"
rocectl qos -i "$P0" --trust dscp --pfc 0,0,0,1,0,0,0,0 >/dev/null
assert_eq "3 $(default_dscp_map)" "$(pfc_of "$P0") $(dscp_map_of "$P0")"
assert_count 1 "$P0" flaps
wait_eq 1 journal_count ROCE_EVENT=applied INTERFACE="$P0" ROCE_KEY=pfc 'ROCE_OLD=[]' 'ROCE_NEW=[3]' ROCE_CALLER_UID=0
nic zero all
assert_exit 0 rocectl qos -i "$P0" --trust dscp --pfc 0,0,0,1,0,0,0,0
assert_has "$OUT" "Priority trust state: dscp" $'\tenabled     0   0   0   1   0   0   0   0'
assert_eq '[3]' "$(rocectl qos "$P0" --json | jq -c .pfc)"
assert_untouched all

step "one wrong flag stops them all"
assert_exit 2 rocectl qos -i "$P1" --trust dscp --pfc 0,0,0,1
assert_exit 2 rocectl qos -i "$P0" --dscp2prio del,26,5
assert_untouched all

step "writes that fail, are ignored or are out of range"
nic fault "$P1" pfc ignore
assert_exit 3 rocectl qos -i "$P1" --pfc 0,0,0,1,0,0,0,0
assert_has "$OUT" "did not change"
nic fault "$P1" pfc none
nic fault "$P1" pfc EIO
assert_exit 3 rocectl qos -i "$P1" --pfc 0,0,0,1,0,0,0,0
assert_has "$OUT" "Input/output error"
nic fault "$P1" pfc none
wait_eq 2 journal_count ROCE_EVENT=failed INTERFACE="$P1"
assert_exit 3 rocectl qos -i "$P1" -r 400,0,0,0,0,0,0,0
assert_count 0 "$P1" writes.maxrate

step "anyone may read, and only root may write"
assert_exit 0 runuser -u nobody -- rocectl qos -i "$P0"
assert_exit 3 runuser -u nobody -- rocectl qos -i "$P0" --cable_len 30
assert_has "$OUT" "Only root"

step "a managed key"
configure_ports 'ens*' 'profile: lossless'
systemctl start roced
wait_lossless "$P0" "$P1"
nic zero all
assert_exit 3 rocectl qos -i "$P0" --cable_len 30 --pfc 0,0,0,0,0,1,0,0
assert_has "$OUT" "pfc is managed by /etc/roce/50-lab.yaml:4" "rocectl hold $P0"
assert_exit 0 rocectl qos -i "$P0" --pfc 0,0,0,1,0,0,0,0
mv /etc/roce/50-lab.yaml /tmp
assert_exit 3 rocectl qos -i "$P0" --trust pcp
mv /tmp/50-lab.yaml /etc/roce
assert_untouched all
assert_exit 0 rocectl qos -i "$P0" --cable_len 30
assert_has "$(dcb pfc show dev "$P0")" "delay 30"

step "under a hold"
rocectl hold "$P0"
assert_exit 3 rocectl qos -i "$P1" --pfc 0,0,0,0,0,1,0,0
assert_exit 0 rocectl qos -i "$P0" --pfc 0,0,0,0,0,1,0,0
wait_eq drifted setting_of "$P0" pfc
assert_eq 5 "$(pfc_of "$P0")"
rocectl release "$P0"
wait_lossless "$P0"
