#!/bin/bash
export LC_ALL=C

fail() {
  echo "FAILED: $1"
  exit 1
}

cd "$(mktemp -d)" || exit 1
secret=' a&b/\1\n=$(touch ran) "*" %s= '
printf '%s\n' A=old "PASS=$secret" "# A=comment" "A={{B}}" "B={{A}}" " B=indented" EMPTY= PATH=/none IFS=x >"my values"
printf 'last_1=end' >>"my values"

# check NAME TEMPLATE OUTPUT [ERRORS]
check() {
  printf %s "$2" | FROM_ENV=leak bash /app/fill.sh "my values" >out 2>errors
  [[ $? == $((${#4} > 0)) && ! -e ran ]] || fail "$1: the exit status"
  [[ $(cat out; echo .) == "$3." && $(<errors) == "$4" ]] || fail "$1: printed $(cat out errors)"
}
check "special characters" '<{{PASS}}>{{PASS}}' "<$secret>$secret"
check "values are not searched" '{{A}} {{B}} {{X|{{A}}' '{{B}} {{A}} {{A'
check "fallbacks" '[{{EMPTY|no}}][{{X|}}][{{X|a|&*}}][{{FROM_ENV|none}}]' '[][][a|&*][none]'
check "the shell's own names" '{{PATH}} {{IFS}} {{{last_1}}}' '/none x {end}'
plain=$'-n \\t {{ A }} {{1}} {{}} {{A} {{X|a\nb}} `x` \xff\r\n\n\n'
check "other text" "$plain" "$plain"
check "an empty template" "" ""
check "missing names" $'{{A}}\n{{Z}} {{Y|y}} {{HOME}} {{Z}} {{Y}}' "" $'Z\nHOME\nY'
