#!/bin/bash
timeout -s KILL 20 bash /tests/check.sh </dev/null && reward=1 || reward=0
rm -rf /logs/verifier/reward.*
echo "$reward" >/logs/verifier/reward.txt
