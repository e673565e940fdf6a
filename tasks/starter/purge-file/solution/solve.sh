#!/bin/bash
cat >/app/purge.sh <<'END'
#!/bin/bash
set -e
export PURGED=$1 GIT_LITERAL_PATHSPECS=1 FILTER_BRANCH_SQUELCH_WARNING=1
git filter-branch --index-filter 'git rm -q --cached --ignore-unmatch -- "$PURGED"' --tag-name-filter cat -- --all
git for-each-ref --format='delete %(refname)' refs/original | git update-ref --stdin
git reflog expire --expire=now --all
git gc -q --prune=now
END
