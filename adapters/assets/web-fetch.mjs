// Runs in the sandbox, so a request obeys the task's network policy. Prints a line of JSON, then the body.
const MAX_BYTES = 2 * 2 ** 20;

try {
  const response = await fetch(process.argv[1], { headers: { "user-agent": "harnessgrid" } });
  const chunks = [];
  let bytes = 0;
  for await (const chunk of response.body ?? []) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > MAX_BYTES) break;
  }
  const head = { url: response.url, status: response.status, type: response.headers.get("content-type") };
  process.stdout.write(`${JSON.stringify(head)}\n`);
  process.stdout.write(Buffer.concat(chunks));
} catch (error) {
  process.stdout.write(`the page could not be fetched: ${error.cause?.message || error.cause?.code || error.message}`);
  process.exitCode = 1;
}
