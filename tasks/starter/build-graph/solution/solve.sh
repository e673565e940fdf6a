#!/bin/bash
cat >/app/jobs.mjs <<'END'
export async function runJobs(jobs, limit) {
  const nodes = jobs.map((job, index) => ({ needs: [], ...job, index, users: [], outcome: { status: "skipped" } }));
  const named = new Map(nodes.map((node) => [node.name, node]));
  for (const node of nodes) {
    node.needs ??= [];
    node.waiting = node.unsorted = node.needs.length;
    for (const name of node.needs) named.get(name)?.users.push(node);
  }
  const ready = nodes.filter((node) => node.waiting === 0);
  const sorted = [...ready];
  for (const node of sorted) for (const user of node.users) if (--user.unsorted === 0) sorted.push(user);
  if (sorted.length < nodes.length) throw new RangeError("An unknown name or a cycle");

  const locks = new Set();
  let running = 0;
  await new Promise((finish) => {
    async function start(node) {
      running++;
      if (node.lock) locks.add(node.lock);
      const results = node.needs.map((name) => named.get(name).outcome.value);
      try {
        node.outcome = { status: "done", value: await new Promise((resolve) => resolve(node.run(results))) };
        for (const user of node.users) {
          if (--user.waiting === 0) ready.splice(ready.findLastIndex(({ index }) => index < user.index) + 1, 0, user);
        }
      } catch (error) {
        node.outcome = { status: "failed", error };
      }
      running--;
      locks.delete(node.lock);
      fill();
    }
    function fill() {
      while (running < limit) {
        const at = ready.findIndex(({ lock }) => !locks.has(lock));
        if (at < 0) break;
        start(ready.splice(at, 1)[0]);
      }
      if (running === 0) finish();
    }
    fill();
  });
  return nodes.map(({ outcome }) => outcome);
}
END
