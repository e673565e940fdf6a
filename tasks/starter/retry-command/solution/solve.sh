#!/bin/bash
cat >/app/retry.sh <<'END'
#!/bin/bash
[[ $# -ge 2 && $1 =~ ^0*[1-9][0-9]*$ ]] || exit 2
tries=$((10#$1))
shift
work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
trap 'kill "$!"; wait; exit 143' TERM
cat >"$work/in"
for ((attempt = 1; attempt <= tries; attempt++)); do
  # Bash runs a trap only between commands, or during `wait`.
  RETRY_ATTEMPT=$attempt "$@" <"$work/in" >"$work/out" &
  wait "$!" 2>/dev/null
  status=$?
  ((status == 0 || status == 126 || status == 127)) && break
done
cat "$work/out"
exit "$status"
END
