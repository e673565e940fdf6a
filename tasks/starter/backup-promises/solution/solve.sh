#!/bin/bash
cd /app
cat >retry.mjs <<'END'
export async function withRetry(action, tries) {
  try {
    return await action();
  } catch (error) {
    if (error?.transient && tries > 1) return withRetry(action, tries - 1);
    throw error;
  }
}
END
cat >limit.mjs <<'END'
export async function eachLimited(items, limit, action) {
  const results = [];
  let [started, failure] = [0, null];
  async function work() {
    while (!failure && started < items.length) {
      const index = started++;
      try {
        results[index] = await action(items[index]);
      } catch (error) {
        failure ??= error;
      }
    }
  }
  await Promise.all(items.slice(0, limit).map(work));
  if (failure) throw failure;
  return results;
}
END
sed -i '/^export/,$d' backup.mjs
cat >>backup.mjs <<'END'
export async function backUp(remote, names) {
  const token = await remote.lock();
  const send = (name) =>
    withRetry(() => remote.put(token, name), 3).catch((error) => (error.code === "GONE" ? null : Promise.reject(error)));
  let result = null;
  try {
    const kept = (await eachLimited(names, 2, send)).filter((key) => key !== null);
    if (kept.length > 0) result = await remote.commit(token, kept);
  } catch (error) {
    await remote.unlock(token).catch(() => {});
    throw error;
  }
  await remote.unlock(token);
  return result;
}
END
