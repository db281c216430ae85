#!/bin/bash
# rocectl compare, on copies of a real rocectl show --json.
set -euo pipefail

sample=$PWD/tests/bench/show.json
playbook=$PWD/conf/ansible/gather.yml
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# host NAME [FILTER]: a host with the ports a and b, and addresses of its own.
host() {
    jq --arg name "$1" 'def set(port; key; value): (.ports[port].settings[] | select(.key == key)).have = value;
        .hostname = $name | .time = $name |
        .ports = [.ports[0] | .pci = $name | .ifindex = ($name | length) | .rdma = [$name] | .name = ("a", "b")] | '"${2-.}" \
        "$sample" >"fleet/$1.json"
}

# run STATUS ARGUMENT...
run() {
    local status=0
    "$ROCECTL" compare "${@:2}" >out 2>err || status=$?
    ((status == $1)) || { echo "compare ${*:2}: wanted status $1, got $status" && cat out err && exit 1; }
}

# differences LINE...: each is "PORT KEY USUAL HOST=VALUE...".
differences() {
    jq -r '.differences[] | "\(.port) \(.key) \(.usual) \([.odd[] | "\(.hostname)=\(.value)"] | join(" "))"' out |
        diff <(printf '%s\n' "$@") -
}

mkdir fleet
for name in h1 h2 h03; do host "$name"; done
jq -Sc . fleet/h2.json >sorted && mv sorted fleet/h2.json
run 0 fleet
diff - out <<<'All 3 hosts are alike.'
run 0 --json fleet/*.json
[[ $(jq -c . out) == '{"hosts":3,"unreadable":[],"differences":[]}' ]]
run 2 fleet/h1.json

# The odd host comes first, and is still not the usual one.
host h0 '.ports[].firmware = "1.2.3" | set(1; "mtu"; 9000)'
host h4 'del(.ports[0]) | .host.kernel = "odd"'
host h5 '.ports += [.ports[0] | .name = "c"] | set(0; "tos"; null) | .ports[1].psid = "\u001b[2J"'
read -r firmware psid kernel < <(jq -r '"\(.ports[0].firmware) \(.ports[0].psid) \(.host.kernel)"' "$sample")
run 1 --json fleet
differences "null kernel $kernel h4=odd" "a present true h4=false" "a firmware $firmware h0=1.2.3" "a tos 0 h5=null" \
    "b firmware $firmware h0=1.2.3" "b psid $psid h5="$'\e[2J' "b mtu 1500 h0=9000" "c present false h5=true"
run 1 --json --ignore a --ignore 'f*' --ignore '[kp]*' fleet
differences "b mtu 1500 h0=9000"
run 1 fleet
grep -qE "^h0 +all +firmware +1.2.3 +$firmware$" out
grep -qE '^h5 +a +tos +unknown +0$' out
grep -qF '\x1b[2J' out
grep -qx '3 of 6 hosts differ.' out

# A file without the host's name, and bad files among good ones.
rm fleet/h[045].json
host old 'del(.hostname) | set(0; "pfc"; [5])'
head -c 500 "$sample" >fleet/cut.json
: >fleet/empty.json
printf '\nssh: no route to host\n' >fleet/ssh.json
cat "$sample" "$sample" >fleet/two.json
jq '.config_hash = "0"' "$sample" >fleet/status.json
echo '{"ports": [7]}' >fleet/other.json
run 1 --json fleet absent
differences 'a pfc [] old=[5]'
[[ $(jq -c '[.hosts, (.unreadable | length)]' out) == '[4,7]' ]]
for line in 'cut.json: it ends too early' 'empty.json: it is empty' 'ssh.json: line 2: not JSON' 'two.json: line' \
    'status.json: this is not the output' 'other.json: this is not the output' 'absent: No such file'; do
    grep -qF "$line" err
done
run 3 fleet/h1.json fleet/h2.json fleet/cut.json

# The playbook, on hosts that are this one. The third gives no answer, and must not keep its old file.
command -v ansible-playbook >/dev/null || exit 77
mkdir bin roced-hosts
printf '#!/bin/sh\nmkdir %s/first && exec cat %s/fleet/old.json\nmkdir %s/second && exec cat %s/fleet/h1.json\n' \
    "$scratch"{,,,} >bin/rocectl
chmod +x bin/rocectl
cp fleet/h1.json roced-hosts/z.json
PATH=$scratch/bin:$PATH ANSIBLE_HOME=$scratch/ansible ANSIBLE_REMOTE_TMP=$scratch/ansible LC_ALL=C.UTF-8 \
    ansible-playbook -i x,y,z -c local -f 1 -e roced_gather_become=false \
    -e ansible_python_interpreter=/usr/bin/python3 "$playbook" </dev/null >play.log 2>&1 || { cat play.log && exit 1; }
run 1 --json roced-hosts
differences 'a pfc [5] h1=[]'
grep -qF 'z.json: it is empty' err
