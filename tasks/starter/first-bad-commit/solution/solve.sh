#!/bin/bash
cat >/app/culprit.sh <<'END'
#!/bin/bash
mapfile -t commits < <(git rev-list --first-parent --reverse "$1..HEAD" --)
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
good=-1 bad=$((${#commits[@]} - 1)) skipped=()
while :; do
  open=()
  for ((at = good + 1; at < bad; at++)); do [[ ${skipped[at]} ]] || open+=("$at"); done
  ((${#open[@]})) || break
  at=${open[${#open[@]} / 2]} copy=$work/$at
  mkdir "$copy"
  GIT_INDEX_FILE=$copy.index git --work-tree="$copy" read-tree --reset -u "${commits[at]}"
  (cd "$copy" && "$@") </dev/null >&2
  case $? in
    0) good=$at ;;
    125) skipped[at]=1 ;;
    *) bad=$at ;;
  esac
done
printf '%s\n' "${commits[@]:good+1:bad-good}"
((bad - good == 1)) || exit 3
END
