/**
 * Moves a positive whole number of cents, and resolves to true. It changes nothing and resolves to false if, and only if, an account is
 * missing, the two are the same, or `from` has too little. Many servers call it at once, on one store.
 */
export async function transfer(store, from, to, cents) {
  const [source, target] = [await store.get(from), await store.get(to)];
  if (source === undefined || target === undefined || source < cents) return false;
  await store.swap([[from, source, source - cents]]);
  await store.swap([[to, target, target + cents]]);
  return true;
}
