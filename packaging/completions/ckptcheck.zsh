#compdef ckptcheck
# The build fills in the generated parts.

_ckptcheck_rules() {
    local -a rules
    rules=(${(f)"$($program explain 2>/dev/null | sed -nE 's/^ *([a-z]+(-[a-z]+)+)( .*)?$/\1/p')"})
    _describe rule rules
}

_ckptcheck_choice_and_file() {
    if compset -P 1 '*='; then
        _files
    else
        compadd -S = -- $@
    fi
}

local program=$words[1] curcontext=$curcontext state line
local -a subcommands
subcommands=(
    # BEGIN GENERATED zsh-commands
    # END GENERATED
)

_arguments -C '(- *)'{-h,--help}'[show the commands]' '(- *)--version[show the version]' \
    '1:command:{_describe command subcommands}' '*::argument:->argument' && return

case $state:$words[1] in
# BEGIN GENERATED zsh-options
# END GENERATED
*)
    return 1
    ;;
esac
