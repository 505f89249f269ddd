# Save with: belfry completion fish >~/.config/fish/completions/belfry.fish
function __belfry_complete
    set -l before (commandline --current-process --tokenize --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l found (belfry complete $before[2..] "$typed" 2>/dev/null)
    if set -q found[1]
        printf '%s\n' $found
    else
        __fish_complete_path "$typed"
    end
end
complete --command belfry --no-files --arguments '(__belfry_complete)'
