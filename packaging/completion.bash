# shellcheck shell=bash
# Completion for bash. The program itself knows what may come next.

_rdmalab() {
    local typed=("${COMP_WORDS[@]:1:COMP_CWORD}") words=() word offer
    # bash makes three words of --backend=sim.
    for word in "${typed[@]}"; do
        [[ $word == = ]] || words+=("$word")
    done
    [[ ${typed[-1]} != = ]] || words+=('')
    COMPREPLY=()
    while IFS= read -r offer; do
        if [[ $offer == :files ]]; then
            compopt -o filenames 2>/dev/null
            mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "${words[-1]}")
        else
            COMPREPLY+=("$offer")
        fi
    done < <("${1/#\~/$HOME}" __complete "${words[@]}" 2>/dev/null)
}

complete -F _rdmalab rdmalab
