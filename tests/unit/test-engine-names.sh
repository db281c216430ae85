# The engine names no key, no group and no driver: groups declare what it has to know.
# shellcheck shell=bash
set -euo pipefail

keys=$(grep -rhoP '\.name = \K"[a-z.-]+"' src/settings | sort -u)
drivers=$(grep -hoP '\.driver = \K"\w+"' src/device/*.c)
[[ $keys == *'"pfc"'* && $drivers == *mlx5_core* ]]

status=0
grep -nF "$keys"$'\n'"$drivers" src/engine/*.c && status=1
grep -nE '&group_|quirks|dcbnl|settings/dcb/' src/engine/*.c include/roced/engine/*.h && status=1
exit "$status"
