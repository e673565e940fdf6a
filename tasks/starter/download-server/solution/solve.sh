#!/bin/bash
cd /app
sed -i '/^function answer/,/^}/d; s/{ readFileSync }/{ readFileSync, realpathSync, statSync }/' server.mjs
cat >>server.mjs <<'END'

function answer({ url, headers }) {
  let bytes;
  try {
    const path = realpathSync(`/app/public${decodeURIComponent(url.split("?")[0])}`);
    if (!path.startsWith("/app/public/") || !statSync(path).isFile()) return [404];
    bytes = readFileSync(path);
  } catch (error) {
    return [error instanceof URIError ? 400 : 404];
  }
  const [, from, to] = /^bytes=(\d*)-(\d*)$/.exec(headers.range) ?? [];
  if ((!from && !to) || (from && to && Number(to) < Number(from))) return [200, {}, bytes];
  const first = from ? Number(from) : Math.max(0, bytes.length - to);
  const last = Math.min(from && to ? to : Infinity, bytes.length - 1);
  if (first > last) return [416];
  return [206, { "content-range": `bytes ${first}-${last}/${bytes.length}` }, bytes.subarray(first, last + 1)];
}
END
(set -m; nohup node server.mjs </dev/null >/tmp/server.log 2>&1 &)
for _ in {1..500}; do
  (: </dev/tcp/127.0.0.1/8080) 2>/dev/null && break
  sleep 0.02
done
