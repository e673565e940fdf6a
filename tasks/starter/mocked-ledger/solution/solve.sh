#!/bin/bash
sed -i '/^export/,$d' /app/transfer.mjs
cat >>/app/transfer.mjs <<'END'
export async function transfer(store, from, to, cents) {
  const [source, target] = [await store.get(from), await store.get(to)];
  if (from === to || source === null || target === null || Number(source) < cents) return false;
  const swapped = await store.swap([[from, source, source - cents], [to, target, Number(target) + cents]]);
  return swapped ? true : transfer(store, from, to, cents);
}
END
