import assert from "node:assert/strict";
import { page } from "/app/feed.mjs";
import { Store } from "/app/store.mjs";

const posts = [
  { id: "rules", at: 5, pinned: true },
  { id: "old pin", at: -5, pinned: true },
  ...["10", "9", "Z", "a", "a:b", "é???>>>", "日本"].map((id) => ({ id, at: 70 })),
  { id: "z", at: 69, pinned: false },
  { id: "epoch", at: 0 },
  { id: "before", at: -1 },
];
const ids = posts.map(({ id }) => id);
const idsOf = (result) => result.posts.map(({ id }) => id);

function filled() {
  const store = new Store();
  for (const post of posts.toReversed()) store.put({ ...post });
  for (const at of [99, 70, -9]) store.put({ id: `hidden ${at}`, at, hidden: true });
  return store;
}

for (const limit of [1, 2, 5, 12, 13]) {
  let cursor;
  for (let start = 0; start < ids.length; start += limit) {
    const result = page(filled(), { limit, cursor });
    assert.deepEqual(idsOf(result), ids.slice(start, start + limit), `${limit} from ${start}: ${idsOf(result)}`);
    cursor = result.next;
    if (start + limit >= ids.length) assert.equal(cursor, null, "the last page has no cursor");
    else assert.match(cursor, /^[\w-]+$/, "a cursor is safe in a URL");
  }
}

const changes = {
  removed: (store, post) => store.remove(post.id),
  hidden: (store, post) => store.put({ ...post, hidden: true }),
  bumped: (store, post) => store.put({ ...post, at: 1000, pinned: true }),
};
for (const [name, change] of Object.entries(changes)) {
  for (let limit = 1; limit < ids.length; limit++) {
    const store = filled();
    const cursor = page(store, { limit }).next;
    change(store, posts[limit - 1]);
    assert.deepEqual(idsOf(page(store, { limit: 99, cursor })), ids.slice(limit), `after a ${name} post`);
  }
}
for (const cursor of ["!", "bnVsbA", "e30", "W10"]) {
  assert.throws(() => page(filled(), { limit: 1, cursor }), RangeError, `${cursor} is not a cursor`);
}

process.exit(42);
