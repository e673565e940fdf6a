#!/bin/bash
cd /app
cat >order.mjs <<'END'
export const inFeedOrder = (a, b) => !a.pinned - !b.pinned || b.at - a.at || (a.id > b.id) - (a.id < b.id);
END
cat >cursor.mjs <<'END'
export const encode = ({ pinned, at, id }) => Buffer.from(JSON.stringify([!!pinned, at, id])).toString("base64url");

export function decode(cursor) {
  try {
    const [pinned, at, id] = JSON.parse(Buffer.from(cursor, "base64url"));
    if (Number.isInteger(at) && typeof id === "string" && encode({ pinned, at, id }) === cursor) return { pinned, at, id };
  } catch {}
  throw new RangeError("Not a cursor");
}
END
sed -i '/^export function page/,$d' feed.mjs
cat >>feed.mjs <<'END'
export function page(store, { limit, cursor }) {
  const place = typeof cursor === "string" && decode(cursor);
  const left = store.all().filter((post) => !post.hidden && (!place || inFeedOrder(place, post) < 0));
  const posts = left.sort(inFeedOrder).slice(0, limit);
  return { posts, next: left.length > limit ? encode(posts.at(-1)) : null };
}
END
