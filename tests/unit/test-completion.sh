#!/bin/bash
# The generated completions, driven as their shells would.
set -euo pipefail

generated=$(dirname "$ROCECTL")/generated
# shellcheck source=/dev/null
source "$generated/rocectl.bash"

# offers EXPECTED WORD...: the last word is the one being completed.
offers() {
    local expected=$1 found
    COMP_WORDS=(rocectl "${@:2}")
    COMP_CWORD=$(($# - 1))
    _rocectl || true # its tests are not errors
    found=$(printf '%s\n' "${COMPREPLY[@]}" | sort | paste -sd ' ')
    if [[ $found != "$expected" ]]; then
        echo "bash, rocectl ${*:2}: wanted '$expected', got '$found'" >&2
        exit 1
    fi
}

offers validate val
offers validate help val
offers validate --config conf val
offers --strict validate --st
offers conf/examples/lossy.yaml validate --config conf/examples/lossy
offers conf/examples/lossy.yaml validate --with = conf/examples/lossy
offers 'dscp pcp' qos -i eth0 --trust ''
offers '' qos --pfc ''

if ! command -v zsh >/dev/null; then
    echo "Skipped the zsh half: needs zsh."
    exit 77
fi

# Types the line and a tab into an interactive zsh, which then prints its edit buffer.
zsh_completes() {
    # shellcheck disable=SC2016
    timeout 60 zsh -f -c '
        zmodload zsh/zpty
        zpty shell zsh -f -i
        zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -D"
        zpty -w shell "show() { print -r -- \"<<\$BUFFER>\"\">\" }; zle -N show; bindkey ^T show; echo REA\"\"DY"
        zpty -r shell output "*READY*"
        zpty -w -n shell "$2"$'\''\t\C-T'\''
        zpty -r shell output "*<<rocectl*>>*"
        zpty -d shell
        [[ $output == *"<<$3>>"* ]] || { print -r -- "zsh, $2: wanted $3, got $output" >&2; exit 1 }
    ' zsh "$generated" "$1" "$2"
}

zsh_completes 'rocectl val' 'rocectl validate '
zsh_completes 'rocectl --json validate --st' 'rocectl --json validate --strict '
zsh_completes 'rocectl qos --trust d' 'rocectl qos --trust dscp '
