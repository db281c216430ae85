#compdef rocectl
# zsh completion for rocectl(8). The build fills in the verbs.

local -a verbs specifications
local position=2 verb

# The common options may come before the verb.
while ((position < CURRENT)) && [[ $words[position] == -* ]]; do
    [[ $words[position] == --(config|with) ]] && ((position++))
    ((position++))
done
((position < CURRENT)) && verb=$words[position]

case $verb in
# @VERBS@
esac

if ((position > CURRENT)); then
    _files
elif (($#verbs)); then
    if [[ $PREFIX == -* ]]; then
        compadd -- --help --version --json --config
    else
        _describe verb verbs
    fi
else
    shift $((position - 1)) words
    ((CURRENT -= position - 1))
    _arguments -s $specifications
fi
