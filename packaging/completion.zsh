#compdef rdmalab
# Completion for zsh. The program itself knows what may come next.

local -a offers before=("${(@)words[2,CURRENT-1]}")
if [[ $PREFIX == --*=* ]]; then
    before+=(${PREFIX%%=*})
    compset -P 1 '*='
fi
offers=(${(f)"$(${~words[1]} __complete "${(@)before}" "$PREFIX" 2>/dev/null)"})
compadd -- ${offers:#:files}
if (( ${offers[(Ie):files]} )); then
    _files
fi
