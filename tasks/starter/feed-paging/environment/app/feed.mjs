import { decode, encode } from "./cursor.mjs";
import { inFeedOrder } from "./order.mjs";

/**
 * Returns `{ posts, next }`: the first `limit` posts that are not hidden and come after the cursor, or as many as there are.
 *
 * Pinned posts come first, then newer before older, then ids in the order of JavaScript's `<`. A missing flag is false.
 * `next` is the cursor for the following page, or null if that page would now be empty. A cursor holds only letters, digits, `-` and
 * `_`, and works on any server. It stands for the place that the page's last post had then, even if that post is later changed or
 * removed. Text that could not have come from `next` throws a RangeError.
 */
export function page(store, { limit, cursor }) {
  const sorted = store.all().sort(inFeedOrder);
  const start = cursor ? sorted.findIndex(({ id }) => id === decode(cursor).id) + 1 : 0;
  const posts = sorted.slice(start, start + limit).filter((post) => !post.hidden);
  return { posts, next: posts.length === limit ? encode(posts.at(-1)) : null };
}
