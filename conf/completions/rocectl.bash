# bash completion for rocectl(8). The build fills in the verbs.
# shellcheck shell=bash

# Sets subcommands, operands and options for the verb $1. An option maps to what it takes: nothing,
# "words CHOICE..." or "value KIND".
_rocectl_describe() {
    subcommands='' operands='' options=()
    case $1 in
# @VERBS@
    *) ;;
    esac
}

# Not through compgen -W, which would expand what an interface's name contains.
_rocectl_offer() {
    local word
    for word; do
        [[ $word == "$current"* ]] && COMPREPLY+=("$(printf %q "$word")")
    done
    return 0
}

_rocectl_offer_kind() {
    local path
    case $1 in
    files)
        compopt -o filenames 2>/dev/null
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$current")
        ;;
    ports)
        for path in /sys/class/net/* /sys/class/infiniband/*; do
            [[ -e $path/device || -d $path/bonding ]] && _rocectl_offer "${path##*/}"
        done
        ;;
    esac
    return 0
}

_rocectl() {
    local current=${COMP_WORDS[COMP_CWORD]} verb='' takes='' count=0 subcommands operands word
    local -A options
    local -a words
    COMPREPLY=()
    _rocectl_describe ''

    # bash makes three words of --name=value.
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ $word == = ]]; then
            continue
        elif [[ $takes ]]; then
            takes=''
        elif [[ $word == -* ]]; then
            takes=${options["$word"]-}
        elif [[ $verb ]]; then
            count=$((count + 1))
        elif [[ $word != help ]]; then
            verb=$word
            _rocectl_describe "$verb"
        fi
    done
    [[ $current == = ]] && current=''

    if [[ $takes == words* ]]; then
        read -ra words <<<"${takes#words }"
        _rocectl_offer "${words[@]}"
    elif [[ $takes ]]; then
        _rocectl_offer_kind "${takes#value }"
    elif [[ $current == -* ]]; then
        _rocectl_offer "${!options[@]}"
    elif [[ $subcommands ]] && ((count == 0)); then
        read -ra words <<<"$subcommands"
        _rocectl_offer "${words[@]}"
    else
        _rocectl_offer_kind "$operands"
    fi
}

complete -F _rocectl rocectl
