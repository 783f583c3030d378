# Completes vonk's commands and flags from its own help, and leaves the rest to bash's file names.
_vonk() {
    local word=$2 previous=$3 choices=
    if ((COMP_CWORD == 1)); then
        choices="--help --version $("${1/#\~/$HOME}" --help | awk '/^  [a-z]/ { print $1 }')"
    elif [[ $previous == --master ]]; then
        choices=$("${1/#\~/$HOME}" submit --help | sed -n '/^Masters:/,$ s/^  \([a-z][a-z-]*\).*/\1/p')
    elif [[ $word == -* ]]; then
        choices=$("${1/#\~/$HOME}" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]*')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word" | sort -u)
}
complete -o default -F _vonk vonk
