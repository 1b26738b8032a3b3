#!/usr/bin/env bash
# interface.sh LIBRARY CC: each public header compiles alone, and the library exports exactly what they declare.
set -euo pipefail
export LC_ALL=C
library=$1 compiler=$2
here=$(dirname "$0")
include=$here/../../include
strict=(-I "$include" -Wall -Wextra -pedantic -Werror)

for header in "$include"/loadline/*.h; do
    for standard in c99 c11; do
        "$compiler" "${strict[@]}" -std=$standard -Wstrict-prototypes -fsyntax-only -x c "$header"
    done
    c++ "${strict[@]}" -std=c++11 -fsyntax-only -x c++ "$header"
done

# One declaration a line, without the typedefs, and from each its function or its constant.
declared=$(cat "$include"/loadline/*.h | "$compiler" -I "$include" -E -P - | tr '\n;' ' \n' | grep -v typedef |
    grep -oP '\bll_\w+(?=\()|\bextern .* \KLL_\w+$' | sort -u)
exported=$(nm --dynamic --defined-only --format=just-symbols "$library" | sort)

# same TITLE A B
same() {
    diff <(echo "$2") <(echo "$3") || { echo "$1" && exit 1; }
}
same "The headers (<) and the library (>) differ." "$declared" "$exported"
same "A released symbol (<) must never go. Add a new one (>) to exports.txt." "$(sort "$here/exports.txt")" "$exported"

# A declaration outside extern "C" would ask for a mangled name.
object=$(mktemp)
trap 'rm "$object"' EXIT
{
    cat "$include"/loadline/*.h
    for name in $declared; do echo "auto use_$name = &$name;"; done
} | c++ -I "$include" -c -x c++ - -o "$object"
same "C++ asks for other names (>)." "$declared" "$(nm --undefined-only --format=just-symbols "$object" | sort)"
