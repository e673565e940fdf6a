#!/bin/bash
set -e
git init -q -b main "$1"
cd "$1"
git config user.name Example
git config user.email example@example.com
for file in a b c bug d e; do touch $file && git add $file && git commit -qm "Add $file"; done
git tag v1 HEAD~5
