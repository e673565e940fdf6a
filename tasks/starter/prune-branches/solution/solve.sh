#!/bin/bash
cat >/app/prune.sh <<'END'
#!/bin/bash
main=refs/heads/main
is_in_main() {
  local base squashed
  base=$(git merge-base $main "$1") || return
  [[ -z $(git rev-list --merges "$main..$1") && $(git cherry $main "$1") != *+* ]] && return
  squashed=$(git diff-tree -p "$base" "$1" | git patch-id --stable)
  [[ $squashed ]] && git rev-list "$1..$main" | git diff-tree -p --stdin | git patch-id --stable | grep -q "^${squashed% *}"
}
git for-each-ref --format='%(refname) %(worktreepath)' refs/heads | while read -r ref tree; do
  name=${ref#refs/heads/}
  [[ $tree || $name == main || $name == release/* ]] && continue
  if is_in_main "$ref"; then git branch -qD "$name" && echo "$name"; fi
done
END
