# Fish completion for ckptcheck. The build fills in the generated part.

function __ckptcheck_runs
    set -l words (commandline -opc)
    contains -- "$words[2]" $argv
end

function __ckptcheck_rules
    set -l words (commandline -opc)
    $words[1] explain 2>/dev/null | string replace -rf '^ *([a-z]+(-[a-z]+)+)( .*)?$' '$1'
end

function __ckptcheck_choice_and_file
    set -l parts (commandline -ct | string replace -r -- '^--[^=]*=' '' | string split -m 1 =)
    if set -q parts[2]
        printf '%s\n' $parts[1]=(__fish_complete_path $parts[2])
    else
        printf '%s=\n' $argv
    end
end

complete -c ckptcheck -n __fish_use_subcommand -s h -l help -d 'show the commands'
complete -c ckptcheck -n __fish_use_subcommand -l version -d 'show the version'

# BEGIN GENERATED fish-table
# END GENERATED
