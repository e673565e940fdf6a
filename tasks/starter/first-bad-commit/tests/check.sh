#!/bin/bash
export LC_ALL=C

fail() {
  echo "FAILED: $1"
  exit 1
}

export HOME=$(mktemp -d)
git init -q -b main "$HOME/repo" && cd "$HOME/repo" || exit 1
printf '[user]\nname = Check\nemail = check@example.com\n' >>.git/config
# commit BRANCH NUMBER [PARENT]: the file `n` holds the number.
commit() {
  printf 'commit refs/heads/%s\nmark :%s\ncommitter C <c@example.com> %s +0000\ndata 0\n' "$1" $(($2 + 1)) $((1500000000 + $2))
  printf '%bM 644 inline n\ndata <<END\n%s\nEND\n' "${3:+$3\n}" "$2"
}
{
  for n in {0..39}; do commit main "$n"; done
  commit side 100 "from :30"
  commit main 40 "merge :101"
  for n in {41..60}; do commit main "$n"; done
} | git fast-import --quiet
git reset -q --hard && git tag -am Release v1 HEAD~60
echo staged >n && git add n && echo 0 >n && echo mine >junk

cat >"$HOME/the test" <<'END'
echo run >>"$HOME/runs" && echo noise && cat >/dev/null
n=$(<n)
[[ -e junk || " $2 " == *" $n "* ]] && exit 125
echo changed | tee junk >n
((n < $1)) || exit 200
END
state() { git status -sb && git diff && git diff --cached && git for-each-ref && git worktree list && cat junk; }
before=$(state)

# check NAME STATUS FIRST_BAD UNTESTABLE ANSWER...
check() {
  local wanted=() n printed
  for n in "${@:5}"; do wanted+=("HEAD~$((60 - n))"); done
  : >"$HOME/runs"
  printed=$(bash /app/culprit.sh v1 bash "$HOME/the test" "$3" "$4" 2>/dev/null)
  [[ $? == "$2" && $printed == "$(git rev-parse "${wanted[@]}")" ]] || fail "$1: printed $printed"
  [[ $4 || $(wc -l <"$HOME/runs") -le 8 ]] || fail "$1: too many runs"
  [[ $(state) == "$before" ]] || fail "$1: the repository has changed"
}
check "a merge" 0 40 "" 40
check "the first commit" 0 1 "" 1
check "untestable commits elsewhere" 0 60 "29 30 31 45 58" 60
check "a hidden answer" 3 21 "18 20 21 23" 20 21 22
