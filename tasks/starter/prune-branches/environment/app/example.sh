#!/bin/bash
set -e
git init -q -b main "$1"
cd "$1"
git config user.name Example
git config user.email example@example.com
commit() { echo "$2" >>"$1" && git add "$1" && git commit -qm "$2"; }
commit notes start
git branch merged
git switch -qc unfinished
commit draft idea
git switch -q main
