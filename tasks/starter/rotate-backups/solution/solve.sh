#!/bin/bash
cat >/app/rotate.sh <<'END'
#!/bin/bash
export LC_ALL=C TZ=UTC
[[ -d $1 && $2 =~ ^[0-9]+$ && $3 =~ ^[0-9]+$ && $2$3 =~ [1-9] ]] && cd -- "$1" || exit 2
days=$((10#$2)) weeks=$((10#$3)) names=(db-*.tar) doomed=()
for ((at = ${#names[@]} - 1; at >= 0; at--)); do
  name=${names[at]} keep=
  [[ -f $name && ! -L $name && -f $name.sha256 && $name =~ ^db-([0-9]{8})-([0-9]{2})([0-9]{2})\.tar$ ]] || continue
  day=${BASH_REMATCH[1]}
  week=$(date -d "$day ${BASH_REMATCH[2]}:${BASH_REMATCH[3]}" +%G%V 2>/dev/null) || continue
  sum=$(sha256sum <"$name")
  [[ $(<"$name.sha256") == "${sum:0:64}"* ]] || continue
  [[ $day != "$last_day" ]] && ((days-- > 0)) && keep=1
  [[ $week != "$last_week" ]] && ((weeks-- > 0)) && keep=1
  last_day=$day last_week=$week
  [[ $keep ]] || doomed=("$name" "${doomed[@]}")
done
for name in "${doomed[@]}"; do rm "$name" "$name.sha256" && echo "$name"; done
END
