#!/bin/bash
export LC_ALL=C

fail() {
  echo "FAILED: $1"
  exit 1
}

cd "$(mktemp -d)" || exit 1
export TMPDIR="$PWD/temporary files"
mkdir "$TMPDIR"

# check NAME STATUS OUTPUT ERRORS ARG...: output and errors are printf formats.
check() {
  printf 'a\0\xff\n\n' | bash /app/retry.sh "${@:5}" >out 2>errors
  [[ ${PIPESTATUS[1]} == "$2" ]] || fail "$1: the exit status"
  [[ $(od -c <out) == "$(printf "$3" | od -c)" ]] || fail "$1: the output"
  [[ $(<errors) == "$4" && -z $(ls -A "$TMPDIR") ]] || fail "$1: the errors, or files left"
}
count='printf $RETRY_ATTEMPT >&2'
check "arguments" 0 '[a  b][][*][$x]' "" 1 printf '[%s]' "a  b" "" "*" '$x'
check "input for every try" 0 'a\0\xff\n\n' 123 5 bash -c "$count; cat; ((RETRY_ATTEMPT == 3))"
check "every try fails" 12 2 12 2 bash -c "$count; printf \$RETRY_ATTEMPT; exit 1\$RETRY_ATTEMPT"
check "a command's own 143" 143 x 12 2 bash -c "$count; printf x; exit 143"
for status in 126 127; do check "status $status" $status "" 1 3 bash -c "$count; exit $status"; done
for tries in 0 -1 2x ""; do
  bash /app/retry.sh "$tries" touch ran
  [[ $? == 2 && ! -e ran ]] || fail "'$tries' tries"
done
bash /app/retry.sh 3
[[ $? == 2 ]] || fail "no command"

slow='trap "sleep 0.1; echo ended >>log; exit 1" TERM; echo partial; echo began >>log; while :; do sleep 0.02; done'
bash /app/retry.sh 3 bash -c "$slow" >out </dev/null &
until [[ -s log ]]; do sleep 0.02; done
sleep 0.05
kill $!
wait $!
[[ $? == 143 && $(<log) == $'began\nended' ]] || fail "SIGTERM: the command has not ended, or the status is wrong"
[[ ! -s out && -z $(ls -A "$TMPDIR") ]] || fail "SIGTERM: output, or files left"
