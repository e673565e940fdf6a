#!/bin/bash
# Grades as Terminal-Bench 1 does: by pytest's short summary, whatever the exit code of run-tests.sh.
export TEST_DIR=/tests
log=/logs/verifier/run-tests.log
# Terminal-Bench runs it in tmux, whose shell is a login shell.
bash +m -lic "timeout -k 5 $TESTS_TIME_LIMIT bash /tests/run-tests.sh >$log 2>&1" </dev/null
is_late=$((SECONDS >= TESTS_TIME_LIMIT))
cat "$log" || exit

shopt -s extglob
declare -A results=()
header='=+[[:space:]]*short test summary info[[:space:]]*=+'
result='^[[:space:]]*(PASSED|XFAIL|SKIPPED|FAILED|XPASS|ERROR):?[[:space:]]+([^[:space:]].*)'
unfetched='Could not resolve|Temporary failure (in name resolution|resolving)|Failed to (fetch|download)|curl: \([0-9]+\)'
in_summary= has_started= lacks_tools=
while IFS= read -r line || [[ $line ]]; do
  if [[ ! $in_summary ]]; then
    [[ $line =~ $header ]] && in_summary=1
    [[ $line == *"test session starts"* ]] && has_started=1
    [[ $line =~ $unfetched ]] && lacks_tools=1
    continue
  fi
  line=${line:0:2000}
  [[ $line == *$'\e'* ]] && line=${line//$'\e['*([0-9;])m/}
  [[ $line == FAILED* ]] && line=${line% - *}
  # A test is known by its name without its file, and its last line counts.
  [[ $line =~ $result ]] && results[".${BASH_REMATCH[2]#*::}"]=${BASH_REMATCH[1]}
done <"$log"

if [[ ($lacks_tools || $is_late == 1) && ! $has_started && ! $in_summary ]]; then
  echo "run-tests.sh could not fetch its tools, or not in time, so there is no grade."
  exit 1
fi
reward=$((${#results[@]} > 0 && !is_late))
for status in "${results[@]}"; do
  [[ $status == @(FAILED|XPASS|ERROR) ]] && reward=0
done
echo $reward >/logs/verifier/reward.txt
