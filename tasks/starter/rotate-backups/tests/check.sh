#!/bin/bash
export LC_ALL=C

fail() {
  echo "FAILED: $1"
  exit 1
}

work=$(mktemp -d)
dir="$work/nightly [1]"
mkdir "$dir" && cd "$dir" || exit 1
sum=$(printf data | sha256sum)
for stamp in 20270105-{0100,2300} 2027010{3,4}-0100 20261231-0100 202612{21,27}-0100 20261101-0100 20251231-0100 \
  2027010{6,7}-0100 20270230-0100 20270108-2500 20270109-0100.old; do
  printf data >"db-$stamp.tar"
  echo "${sum:0:64}  elsewhere.tar" >"db-$stamp.tar.sha256"
done
printf damaged >db-20270106-0100.tar
rm db-20270107-0100.tar.sha256
ln -s db-20270105-2300.tar db-20270110-0100.tar
echo "$sum" >db-20270110-0100.tar.sha256
cd /

# check NAME STATUS DAYS WEEKS STAMP...: the stamps are those to be deleted.
check() {
  local wanted=() stamp printed left
  for stamp in "${@:5}"; do wanted+=("db-$stamp.tar"); done
  left=$(ls -A "$dir" | grep -vF "$(printf '%s\n' "${wanted[@]:-nothing}")")
  printed=$(bash /app/rotate.sh "$dir" "$3" "$4")
  [[ $? == "$2" ]] || fail "$1: the exit status"
  [[ $(ls -A "$dir") == "$left" && $printed == "$(printf '%s\n' "${wanted[@]}")" ]] || fail "$1: deleted $printed"
}
check "both zero" 2 0 00
check "not a number" 2 1 1x
check "an empty count" 2 "" 1
check "leading zeros" 0 08 0 20270105-0100
check "a week across the new year" 0 2 4 20251231-0100 20261221-0100 20261231-0100
check "weeks alone" 0 0 2 20261101-0100 20261227-0100 20270104-0100
check "nothing to delete" 0 9 9
bash /app/rotate.sh "$work/missing" 1 1
[[ $? == 2 ]] || fail "a missing folder"
