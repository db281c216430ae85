# shellcheck shell=bash
# Everything that a scenario, or the lab's shell, can call. docs/lab.md describes it.
for helpers in /opt/lab/guest/helpers/*.sh; do
    # shellcheck source=/dev/null
    source "$helpers"
done
# shellcheck source=tests/lab/guest/registers.sh
[[ $LAB_NIC != connectx ]] || source /opt/lab/guest/registers.sh
