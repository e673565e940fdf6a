#!/bin/bash
set -e
git init -q -b main "$1"
cd "$1"
git config user.name Example
git config user.email example@example.com
commit() { echo "$2" >>"$1" && git add "$1" && git commit -qm "Change $1"; }
commit notes start
commit secrets.env "KEY=not-a-real-key"
git tag -am "First release" v1
commit notes more
