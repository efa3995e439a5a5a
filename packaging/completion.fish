# Completion for fish. The program itself knows what may come next.

function __rdmalab_offers
    set --local words (commandline --current-process --tokenize --cut-at-cursor)
    set --local begun (commandline --current-token --cut-at-cursor)
    set --local option ''
    if set --local parts (string match --regex -- '^(--[^=]+)=(.*)' "$begun")
        set --append words $parts[2]
        set option $parts[2]=
        set begun "$parts[3]"
    end
    for offer in ($words[1] __complete $words[2..] "$begun" 2>/dev/null)
        if test "$offer" = :files
            string join -- \n $option(__fish_complete_path "$begun")
        else
            printf '%s\n' $option$offer
        end
    end
end

complete --command rdmalab --no-files --arguments '(__rdmalab_offers)'
