export type Group<Item> = [Item, ...Item[]];

function indexBy<Item>(items: Item[], keyOf: (item: Item) => unknown[]): Map<string, Group<Item>> {
  const groups = new Map<string, Group<Item>>();
  for (const item of items) {
    const key = JSON.stringify(keyOf(item));
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** In order of first appearance. */
export function groupBy<Item>(items: Item[], keyOf: (item: Item) => unknown[]): Group<Item>[] {
  return [...indexBy(items, keyOf).values()];
}

/** Finds the items that have a key. */
export function lookupBy<Item>(items: Item[], keyOf: (item: Item) => unknown[]): (key: unknown[]) => Item[] {
  const groups = indexBy(items, keyOf);
  return (key) => groups.get(JSON.stringify(key)) ?? [];
}
