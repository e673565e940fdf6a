#!/bin/bash
set -e
git init -q -b main "$1"
cd "$1"
git config user.name Example
git config user.email example@example.com
mkdir locales
commit() { echo "$1" >locales/de.json && git add -A && git commit -qm Translate; }
commit '{"yes": "Ja"}'
git switch -qc theirs
commit '{"yes": "Ja", "no": "Nein"}'
git switch -q main
commit '{"yes": "Ja", "back": "Zurück"}'
