import { readFileSync } from "node:fs";
import { createServer } from "node:http";

function answer({ url, headers }) {
  const bytes = readFileSync(`/app/public${decodeURIComponent(url)}`);
  if (!headers.range) return [200, {}, bytes];
  const [first, last] = headers.range.slice(6).split("-").map(Number);
  return [206, { "content-range": `bytes ${first}-${last}/${bytes.length}` }, bytes.subarray(first, last)];
}

createServer((request, response) => {
  const [status, headers, body] = answer(request);
  response.writeHead(status, headers).end(body);
}).listen(8080, "127.0.0.1");
