# Completes vonk's commands and flags from its own help, and leaves the rest to bash's file names.
_vonk() {
    local vonk=${1/#\~/$HOME} word=$2 previous=$3 choices=
    if ((COMP_CWORD == 1)); then
        choices="--help --version $("$vonk" --help | awk '/^  [a-z]/ { print $1 }')"
    elif [[ $previous == --master ]]; then
        choices=$("$vonk" submit --help | sed -n '/^Masters:/,$ s/^  \([a-z][a-z-]*\).*/\1/p')
    elif [[ $word == -* ]]; then
        # From the usage line and the list's first column: the descriptions also name other commands' flags.
        choices="--help $("$vonk" "${COMP_WORDS[1]}" --help 2>/dev/null |
            awk -F '  ' '/^usage:/ { print } /^  -/ { print $2 }' | tr '[,' '  ' | grep -oE -- '(^| )--?[a-z][a-z-]*')"
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word" | sort -u)
}
complete -o default -F _vonk vonk
