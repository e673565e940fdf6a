#!/bin/bash
cd /app
cat >commands/rename.mjs <<'END'
export function run(bookmarks, args) {
  if (args.length !== 2) return 64;
  const [from, to] = args.map((name) => name.toLowerCase());
  const bookmark = bookmarks.get(from);
  if (!bookmark) return 66;
  if (bookmarks.has(to)) return 73;
  bookmarks.set(to, { ...bookmark, revision: bookmark.revision + 1 }).delete(from);
}
END
node generate.mjs
sed -i 's/^## Unreleased/&\n\n- Added `rename`./' CHANGES.md
