export function inFeedOrder(a, b) {
  return b.pinned - a.pinned || b.at - a.at || a.id.localeCompare(b.id);
}
