// Runs inside a sandbox, or beside one: listens on ports and carries each connection over stdin and stdout, a line per
// event. As a gate it listens on every address, and carries DNS queries too.
const { createSocket } = require("node:dgram");
const { once } = require("node:events");
const { createServer } = require("node:net");
const { networkInterfaces } = require("node:os");
const { createInterface } = require("node:readline");

// Out of the way of an agent's `pkill node`.
process.title = "harnessgrid";

// Twice what the proxy carries, and far from what would use up its memory or descriptors.
const MAX_SOCKETS = 1024;
const { RELAY_PORTS, RELAY_IS_GATE } = process.env;
const sockets = new Map();
const resolvers = new Map();
const send = (...fields) => process.stdout.write(`${fields.join(" ")}\n`);
let lastId = 0;

function carry(socket) {
  if (sockets.size >= MAX_SOCKETS) return socket.destroy();
  const id = String(++lastId);
  sockets.set(id, socket);
  send("open", id, socket.localPort);
  socket.on("data", (data) => send("data", id, data.toString("base64")));
  socket.on("end", () => send("end", id));
  // "close" follows every error.
  socket.on("error", () => {});
  socket.on("close", () => sockets.delete(id) && send("close", id));
}

// A socket per address tells which network a query came from.
for (const { address, family } of RELAY_IS_GATE ? Object.values(networkInterfaces()).flat() : []) {
  if (family !== "IPv4" || address.startsWith("127.")) continue;
  const resolver = createSocket("udp4", (data, from) => {
    // Nothing can be sent back to port 0.
    if (from.port) send("query", [address, from.address, from.port], data.toString("base64"));
  });
  resolvers.set(address, resolver.bind(53, address));
}

const servers = RELAY_PORTS.split(",").map((port) =>
  createServer({ allowHalfOpen: true, noDelay: true }, carry).listen(+port, RELAY_IS_GATE ? "0.0.0.0" : "127.0.0.1"),
);
void Promise.all([...servers, ...resolvers.values()].map((server) => once(server, "listening"))).then(() =>
  send("listening", servers[0].address().port),
);

createInterface({ input: process.stdin })
  .on("line", (line) => {
    const [event, id, data] = line.split(" ");
    const socket = sockets.get(id);
    if (event === "data") socket?.write(data, "base64");
    if (event === "sync") socket?.write("", () => send("synced", id));
    if (event === "pause") socket?.pause();
    if (event === "resume") socket?.resume();
    if (event === "end") socket?.end();
    if (event === "close") socket?.destroySoon();
    if (event === "answer") {
      const [own, address, port] = id.split(",");
      resolvers.get(own).send(Buffer.from(data, "base64"), +port, address, () => {});
    }
  })
  .on("close", () => process.exit());
