#compdef rdmalab
# Completion for zsh. The program itself knows what may come next.

local -a offers
offers=(${(f)"$(${~words[1]} __complete "${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
compadd -- ${offers:#:files}
if (( ${offers[(Ie):files]} )); then
    _files
fi
