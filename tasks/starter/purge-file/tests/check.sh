#!/bin/bash
export LC_ALL=C

fail() {
  echo "FAILED: $1"
  exit 1
}

export HOME=$(mktemp -d)
git init -q -b main "$HOME/repo" && cd "$HOME/repo" && mkdir -p conf old/conf || exit 1
printf '[user]\nname = Check\nemail = check@example.com\n[maintenance]\nauto = false\n' >>.git/config
secret="conf/it's [a].env"
commit() {
  echo "$2" >"$1" && git add -A
  GIT_COMMITTER_DATE="1500000000 +0530" GIT_COMMITTER_NAME=Earlier git commit -qm "Change $1" --date "1400000000 -0200" "${@:3}"
}

echo near >"conf/it's a.env" && echo namesake >"old/$secret"
commit "$secret" one && git tag -am "First release" v1
git switch -qc topic && commit "$secret" amended && commit "$secret" two --amend
git switch -q main && commit notes text && git merge -q --no-edit topic && git tag light
git switch -q --detach && commit "$secret" three && git tag tagged-only
git switch -q topic && git repack -qd

history() {
  git symbolic-ref HEAD
  git for-each-ref --format='%(refname) %(objecttype) %(contents)'
  for ref in main topic v1 light tagged-only; do
    git log --topo-order --graph --date=raw --format='%an %ae %ad %cn %ce %cd %B' $ref
  done
}
files() { for commit in $(git rev-list --topo-order main tagged-only); do git ls-tree -r "$commit"; done; }
before=$(history) kept=$(files | grep -vF $'\t'"$secret")

timeout 8 bash /app/purge.sh "$secret" >/dev/null || fail "the exit status"
[[ $(history) == "$before" ]] || fail "the refs and commits: $(history)"
[[ $(files) == "$kept" ]] || fail "the files in the commits: $(files)"
[[ -z $(git status --porcelain) && ! -e $secret ]] || fail "the work tree"
for content in one amended two three; do
  ! git cat-file -e "$(echo $content | git hash-object --stdin)" || fail "a version is still in the object store"
done
