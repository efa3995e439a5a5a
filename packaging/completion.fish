# Completion for fish. The program itself knows what may come next.

function __rdmalab_offers
    set --local words (commandline --current-process --tokenize --cut-at-cursor)
    set --local begun (commandline --current-token --cut-at-cursor)
    for offer in ($words[1] __complete $words[2..] "$begun" 2>/dev/null)
        if test "$offer" = :files
            __fish_complete_path "$begun"
        else
            printf '%s\n' $offer
        end
    end
end

complete --command rdmalab --no-files --arguments '(__rdmalab_offers)'
