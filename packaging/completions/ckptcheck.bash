# Bash completion for ckptcheck. The build fills in the generated part.

_ckptcheck_rules() {
    "$1" explain 2>/dev/null | sed -nE 's/^ *([a-z]+(-[a-z]+)+)( .*)?$/\1/p'
}

_ckptcheck() {
    local program=$1 current=$2 previous=$3 command='' offer='' options='' words='' word
    [ "$COMP_CWORD" = 1 ] || command=${COMP_WORDS[1]}
    # Bash breaks words at "=", as in --format=json and --output json=FILE.
    [ "$previous" != = ] || previous=${COMP_WORDS[COMP_CWORD - 2]}

    case $command:$previous in
    # BEGIN GENERATED bash-table
    *) ;;
    # END GENERATED
    esac

    if [[ $current == -* && $options ]]; then
        offer=words words=$options
    fi
    case $offer in
    rules) words=$(_ckptcheck_rules "$program") ;;
    word=file)
        words="${words// /= }="
        compopt -o nospace 2>/dev/null
        ;;
    folders) compopt +o default -o dirnames 2>/dev/null ;;
    nothing) compopt +o default 2>/dev/null ;;
    esac

    # Where this leaves nothing, bash completes file names.
    COMPREPLY=()
    for word in $words; do
        [[ $word != "$current"* ]] || COMPREPLY+=("$word")
    done
}

complete -o default -F _ckptcheck ckptcheck
