#!/bin/bash
# Without Node nothing can be graded, and no reward says so.
command -v node >/dev/null || exit 1
timeout -s KILL 20 node /tests/check.mjs
# Only the check's last line exits with 42, so code that ends the process early does not pass.
[[ $? == 42 ]] && reward=1 || reward=0
rm -rf /logs/verifier/reward.*
echo "$reward" >/logs/verifier/reward.txt
