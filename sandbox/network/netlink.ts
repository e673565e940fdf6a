// Routes and nftables rules as the kernel takes them, so that no image needs `ip` or `nft`. The numbers are those of
// rtnetlink.h, fib_rules.h and nf_tables.h in Linux, and the header's byte order is that of x64 and arm64.

export interface Request {
  protocol: number;
  bytes: Buffer;
}

const [NETLINK_ROUTE, NETLINK_NETFILTER] = [0, 12];
const [REQUEST, ACK, CREATE] = [1, 4, 0x400];
const [IPV4, TCP] = [2, 6];
const NFTABLES = 10;
const TABLE = "harnessgrid";

const big = (value: number, size = 4): Buffer => {
  const bytes = Buffer.alloc(size);
  bytes.writeUIntBE(value >>> 0, 0, size);
  return bytes;
};
const little = (value: number, size = 4): Buffer => big(value, size).reverse();
const text = (value: string): Buffer => Buffer.from(`${value}\0`);
const addressBytes = (address: string): Buffer => Buffer.from(address.split(".").map(Number));

function attribute(type: number, ...parts: Buffer[]): Buffer {
  const value = Buffer.concat(parts);
  return Buffer.concat([little(4 + value.length, 2), little(type, 2), value, Buffer.alloc(-value.length & 3)]);
}

const nested = (type: number, ...parts: Buffer[]): Buffer => attribute(type | 0x8000, ...parts);

function message(type: number, flags: number, ...parts: Buffer[]): Buffer {
  const body = Buffer.concat(parts);
  return Buffer.concat([little(16 + body.length), little(type, 2), little(REQUEST | flags, 2), Buffer.alloc(8), body]);
}

/**
 * For IPv4 addresses and CIDR ranges. They come after the engine's own routes, and before its default one:
 *
 *     ip rule add priority 1 table main suppress_prefixlength 0
 *     ip rule add priority 2 table 100
 *     ip route replace RANGE via ROUTER table 100
 *
 * Docker would not plug a container into a network that a range in the main table covers.
 */
export function addRoutes(ranges: string[], router: string): Request[] {
  const [NEW_ROUTE, NEW_RULE, REPLACE, MAIN_TABLE, OWN_TABLE] = [24, 32, 0x100, 254, 100];
  const [DESTINATION, GATEWAY, PRIORITY, SUPPRESS_PREFIX] = [1, 5, 6, 14];
  // One layout serves both. The 1 is a route's "unicast", and a rule's "look it up".
  const header = (table: number, bits = 0): Buffer => Buffer.from([IPV4, bits, 0, 0, table, 0, 0, 1, 0, 0, 0, 0]);
  const rule = (table: number, priority: number, ...parts: Buffer[]): Buffer =>
    message(NEW_RULE, ACK | CREATE, header(table), attribute(PRIORITY, little(priority)), ...parts);
  const routes = ranges.map((range) => {
    const [address = "", bits = "32"] = range.split("/");
    const value = addressBytes(address).readUInt32BE();
    return message(
      NEW_ROUTE,
      ACK | CREATE | REPLACE,
      header(OWN_TABLE, Number(bits)),
      attribute(DESTINATION, big(value - (value % 2 ** (32 - Number(bits))))),
      attribute(GATEWAY, addressBytes(router)),
    );
  });
  const rules = [rule(MAIN_TABLE, 1, attribute(SUPPRESS_PREFIX, little(0))), rule(OWN_TABLE, 2)];
  return [...rules, ...routes].map((bytes) => ({ protocol: NETLINK_ROUTE, bytes }));
}

/** An expression's attributes are numbered from 1, in this order. */
function expression(name: string, ...values: Buffer[]): Buffer {
  return nested(1, attribute(1, text(name)), nested(2, ...values.map((value, at) => attribute(at + 1, value))));
}

const REGISTER = big(1);
const LOAD = {
  protocol: expression("meta", REGISTER, big(16)),
  nextHop: expression("rt", REGISTER, big(1)),
  address: expression("payload", REGISTER, big(1), big(16), big(4)),
  port: expression("payload", REGISTER, big(2), big(2), big(2)),
};
const is = (value: Buffer): Buffer => expression("cmp", REGISTER, big(0), attribute(1, value));
const isNot = (value: Buffer): Buffer => expression("cmp", REGISTER, big(1), attribute(1, value));

/**
 * In a chain of `type nat hook output`:
 *
 *     meta l4proto tcp rt ip nexthop ROUTER ip daddr != ROUTER redirect to :PORT
 *     meta l4proto tcp ip daddr ROUTER tcp dport != { SPARED } redirect to :PORT
 */
export function redirect(router: string, sparedPorts: number[], port: number): Request {
  const [BEGIN, END, NEW_TABLE, NEW_CHAIN, NEW_RULE, OUTPUT_HOOK, NAT_PRIORITY] = [16, 17, 0, 3, 6, 3, -100];
  const bound = (type: number): Buffer => message(type, 0, Buffer.alloc(2), big(NFTABLES, 2));
  const add = (type: number, flags: number, ...parts: Buffer[]): Buffer =>
    message((NFTABLES << 8) | type, CREATE | flags, little(IPV4), attribute(1, text(TABLE)), ...parts);
  const rule = (flags: number, ...conditions: Buffer[]): Buffer => {
    const action = [
      expression("immediate", REGISTER, attribute(1, big(port, 2))),
      expression("redir", REGISTER, REGISTER),
    ];
    const steps = nested(4, LOAD.protocol, is(big(TCP, 1)), ...conditions, ...action);
    return add(NEW_RULE, flags, attribute(2, text("output")), steps);
  };
  const hook = nested(4, attribute(1, big(OUTPUT_HOOK)), attribute(2, big(NAT_PRIORITY)));
  const address = addressBytes(router);
  const bytes = Buffer.concat([
    bound(BEGIN),
    add(NEW_TABLE, 0),
    add(NEW_CHAIN, 0, attribute(3, text("output")), hook, attribute(7, text("nat"))),
    rule(0, LOAD.nextHop, is(address), LOAD.address, isNot(address)),
    // Any fault is answered before this.
    rule(ACK, LOAD.address, is(address), LOAD.port, ...sparedPorts.map((spared) => isNot(big(spared, 2)))),
    bound(END),
  ]);
  return { protocol: NETLINK_NETFILTER, bytes };
}
