// Makes the runner's HTTP requests from inside the sandbox, a JSON value a line each way. It is not `fetch`, which
// gives up on a stream of events after five quiet minutes.
const { createInterface } = require("node:readline");

const requests = new Map();
const say = (message) => process.stdout.write(`${JSON.stringify(message)}\n`);

function begin({ id, url, method, headers, body }) {
  const end = (error) => requests.delete(id) && say({ id, end: true, error: error && (error.message || error.code) });
  requests.set(id, undefined);
  try {
    const client = require(url.startsWith("https:") ? "node:https" : "node:http");
    const request = client.request(url, { method, headers }, (response) => {
      say({ id, status: response.statusCode, headers: response.headers });
      response.on("data", (chunk) => say({ id, chunk: chunk.toString("base64") }));
      response.on("end", end).on("error", end);
    });
    requests.set(id, request);
    request.on("error", end).end(body);
  } catch (error) {
    end(error);
  }
}

createInterface({ input: process.stdin })
  .on("line", (line) => {
    const message = JSON.parse(line);
    if (message.url) begin(message);
    else requests.get(message.id)?.destroy();
  })
  .on("close", () => process.exit());
