#!/bin/bash
cat >/app/fill.sh <<'END'
#!/bin/bash
export LC_ALL=C
declare -A values reported
name='([A-Za-z_][A-Za-z0-9_]*)' out= missing=
while IFS= read -r line || [[ $line ]]; do
  [[ $line =~ ^$name=(.*) ]] && values[${BASH_REMATCH[1]}]=${BASH_REMATCH[2]}
done <"$1"
IFS= read -rd '' rest
placeholder='\{\{'$name$'(\\|[^}\n]*)?''\}\}'
while [[ $rest =~ $placeholder ]]; do
  whole=${BASH_REMATCH[0]} key=${BASH_REMATCH[1]} fallback=${BASH_REMATCH[2]}
  out+=${rest%%"$whole"*}${values[$key]-${fallback:1}}
  rest=${rest#*"$whole"}
  [[ ${values[$key]+set}$fallback${reported[$key]} ]] || { reported[$key]=1 missing+=$key$'\n'; }
done
[[ $missing ]] && printf %s "$missing" >&2 && exit 1
printf %s "$out$rest"
END
