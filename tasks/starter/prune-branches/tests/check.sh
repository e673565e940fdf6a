#!/bin/bash
export LC_ALL=C

fail() {
  echo "FAILED: $1"
  exit 1
}

work=$(mktemp -d)
export HOME=$work
git init -q -b main "$work/repo" && cd "$work/repo" && mkdir sub || exit 1
printf '[user]\nname = Check\nemail = check@example.com\n[maintenance]\nauto = false\n' >>.git/config
commit() { echo "$2" >"$1" && git add "$1" && git commit -qm "$2${3-}"; }
branch() { git switch -qc "$1" "${2:-main}"; }

commit sub/base base
for name in Merged release/1.0 team/release/x busy; do git branch $name; done
branch picked && commit a one && commit a two
branch half-picked picked && commit a unpicked
branch squashed && commit b one && commit b two
branch continued squashed && commit c more
branch side && commit d side
branch with-merge picked && git merge -q --no-ff --no-commit side 2>/dev/null && commit e "only in the merge"
git switch -q --orphan unrelated && commit f alone
git switch -q main
commit a one " again" && commit a two " again" && commit b two " squashed" && commit d side " again"
commit a three && commit b three
git tag continued && git tag squashed refs/heads/half-picked
git worktree add -q "$work/other tree" busy
branch current && echo staged >sub/base && git add sub/base && echo unstaged >sub/base

state() { git for-each-ref --format='%(refname) %(objectname)' && git status -sb && git diff HEAD; }
wanted=$(state | grep -Ev '^refs/heads/(Merged|picked|side|squashed|team/release/x) ')
printed=$(cd sub && bash /app/prune.sh) || fail "the exit status"
[[ $printed == $'Merged\npicked\nside\nsquashed\nteam/release/x' ]] || fail "printed: ${printed//$'\n'/ }."
[[ $(state) == "$wanted" ]] || fail "the repository afterwards: $(state)"
