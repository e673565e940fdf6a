import { once } from "node:events";
import { execa } from "execa";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { answerQuery } from "../../sandbox/network/names.ts";
import { allows } from "../../sandbox/network/policy.ts";
import { hasDocker, hasOwnAddress, OWN_ADDRESS, SANDBOXES } from "../support/sandboxes.ts";
import { COMPOSE, environmentOf, hasCompose, refusalsOf, start, text } from "./environment.ts";
import { CLUSTERS } from "./kubernetes-cluster.ts";
import { NODE, tryWays, useWorld } from "./world.ts";

const PUBLIC = { network: "public" };
const NONE = { network: "no-network" };
const allowlist = (...allowedHosts) => ({ network: "allowlist", allowedHosts });

test("an allowlist admits its names, what lies below its suffixes, and addresses in its ranges", () => {
  const policy = allowlist("a.test", "*.b.test", "192.0.2.1", "198.51.100.0/24", "2001:db8::/32");
  const good = ["a.test", "A.Test.", "x.b.test", "y.x.b.test", "192.0.2.1", "198.51.100.9", "2001:db8::1"];
  const bad = ["x.a.test", "b.test", "xb.test", "a.test.c", "c\0.b.test", "192.0.2.2", "2001:db9::1", "*.b.test", ""];
  expect([...good, ...bad].filter((host) => allows(policy, host))).toEqual(good);
  expect(good.filter((host) => allows(allowlist(), host))).toEqual([]);
});

test("bytes that are no DNS query get no address", async () => {
  const isHarmless = async (bytes) => {
    const reply = await answerQuery(Buffer.from(bytes), () => Promise.reject(new Error("not allowed")));
    return reply === undefined || reply.readUInt16BE(6) === 0;
  };
  await fc.assert(fc.asyncProperty(fc.uint8Array({ maxLength: 80, size: "max" }), isHarmless), { seed: 1 });
});

test("local refuses an allowlist that has an address, and names it", async () => {
  const lists = [allowlist("a.test"), { phasePolicies: [allowlist("a.test", "192.0.2.0/24")] }];
  expect(await refusalsOf("local", lists.map(environmentOf))).toEqual([
    undefined,
    expect.stringMatching(/has the address 192.0.2.0\/24, which only the docker sandbox/),
  ]);
});

const STARVE = "fs.writeFileSync('/proc/1/oom_score_adj', '1000'); Buffer.alloc(2e8, 1)";

test.runIf(hasDocker).each([
  [
    "out of memory",
    (gate) => [
      ["update", "--memory=64m", "--memory-swap=64m", gate],
      ["exec", gate, "node", "-e", STARVE],
    ],
    { isOverCap: true },
  ],
  ["removed", (gate) => [["rm", "--force", gate]], undefined],
])("a gate that is %s loses the sandbox, and is its doing only if it fell by itself", async (_, harm, wreck) => {
  const sandbox = await start("docker", environmentOf(allowlist("a.test")));
  const docker = async (...args) => (await execa("docker", args, { lines: true })).stdout;
  const [id] = await docker(
    "inspect",
    "-f",
    '{{index .Config.Labels "harnessgrid.sandbox"}}',
    await text(sandbox, "printf $HOSTNAME"),
  );
  const parts = await docker("ps", "-f", `label=harnessgrid.sandbox=${id}`, "--format", "{{.ID}} {{.Command}}");
  const [gate] = parts.find((line) => line.includes("node")).split(" ");
  const lost = once(sandbox.lost, "abort");
  for (const args of harm(gate)) await execa("docker", args, { reject: false });
  await lost;
  expect(sandbox.lost.reason.message).toBe("the network's gate ended");
  expect(await sandbox.wreck()).toEqual(wreck && expect.objectContaining(wreck));
});

describe.runIf(hasOwnAddress)("network policies", () => {
  const world = useWorld();
  const expectWays = async (service, expected, node?) =>
    expect(await tryWays(service, Object.keys(expected), node)).toEqual(expected);

  test.each([...SANDBOXES, ...CLUSTERS])("%s follows the policy of each phase", async (name) => {
    const [byName, byRange] = [allowlist("a.test", "*.b.test", "localhost"), allowlist(`${OWN_ADDRESS}/32`)];
    // The others are refused a list with an address.
    const phasePolicies = [PUBLIC, NONE, ...(name === "docker" ? [byRange] : [])];
    const environment = environmentOf({ ...byName, phasePolicies });
    const sandbox = await start(name, environment, [NODE]);
    const own = `http://${OWN_ADDRESS}:${world.port}`;
    // Only a container has a name server and routes.
    const directly = (reply) => (name === "docker" ? reply : "blocked");

    world.lookedUp.length = 0;
    await expectWays(sandbox, {
      [`proxy http://a.test:${world.port}`]: "reached a.test",
      "proxy http://a.test/large": "20000000 bytes",
      "tunnel https://x.y.b.test": "reached x.y.b.test",
      "tunnel http://a.test": "reached a.test",
      "direct http://a.test": directly("reached a.test"),
      "direct https://x.b.test": directly("reached x.b.test"),
      "proxy http://a.test c.test": "reached a.test",
      "proxy http://b.test": "blocked",
      "tunnel https://c.test": "blocked",
      "tunnel https://a.test c.test": "blocked",
      "direct https://a.test c.test": "blocked",
      "direct http://a.test c.test": "blocked",
      "direct http://c.test": "blocked",
      "tunnel http://localhost": "blocked",
      [`proxy ${own}`]: "blocked",
      [`direct ${own}`]: "blocked",
      [`direct http://a.test:${world.port}`]: directly("reached a.test"),
      [`direct http://a.test:${world.port}/large`]: directly("20000000 bytes"),
      [`direct http://a.test:${world.port} c.test`]: "blocked",
      [`direct https://a.test:${world.securePort}`]: directly("reached a.test"),
      [`direct https://a.test:${world.securePort} c.test`]: "blocked",
    });
    expect(world.lookedUp.filter((host) => !allows(byName, host))).toEqual([]);

    await sandbox.setNetwork(PUBLIC);
    await expectWays(sandbox, {
      "tunnel https://c.test": "reached c.test",
      [`direct http://c.test:${world.port}`]: directly("reached c.test"),
    });

    const hold = (host) => `(
      address=\${http_proxy#http://}; exec 3<>/dev/tcp/\${address/://}
      printf 'GET http://${host}/hold HTTP/1.0\\r\\n\\r\\n' >&3; cat <&3 >/tmp/${host}; echo " cut" >>/tmp/${host}) &`;
    await sandbox.exec(
      `${hold("a.test")} ${hold("c.test")} until [[ -s /tmp/a.test && -s /tmp/c.test ]]; do sleep 0.02; done`,
    );
    await sandbox.setNetwork(byName);
    const [kept, cut] = ["a.test", "c.test"].map((host) => world.held.find(({ req }) => req.headers.host === host));
    await vi.waitFor(() => expect([kept.closed, cut.closed]).toEqual([false, true]), 10_000);

    await Promise.all([once(kept, "close"), sandbox.setNetwork(byRange)]);
    world.held.length = 0;
    await expectWays(sandbox, {
      [`proxy ${own}`]: `reached ${OWN_ADDRESS}`,
      "proxy http://a.test": "blocked",
      [`direct ${own}`]: directly(`reached ${OWN_ADDRESS}`),
      [`direct https://${OWN_ADDRESS}`]: directly(`reached ${OWN_ADDRESS}`),
    });
    if (name === "docker") {
      const talk = `exec 3<>/dev/tcp/${OWN_ADDRESS}/${world.rawPort}; read -u 3; echo "$REPLY, too" >&3; cat <&3`;
      expect(await text(sandbox, talk)).toBe("hello, too\n");
    }
    await sandbox.setNetwork(NONE);
    await expectWays(sandbox, {
      [`proxy ${own}`]: "blocked",
      [`direct ${own}`]: "blocked",
      "direct http://a.test": "blocked",
    });
  });

  test.runIf(hasDocker)(
    "docker switches between public and no-network with no proxy, and cuts what is open",
    async () => {
      const sandbox = await start("docker", environmentOf({ ...NONE, phasePolicies: [PUBLIC] }));
      const connect = `exec 3<>/dev/tcp/${OWN_ADDRESS}/${world.port}`;
      expect(await text(sandbox, `echo "[$http_proxy]"; ${connect}`)).toMatch(/^\[\]\n.*unreachable/);
      await sandbox.setNetwork(PUBLIC);
      const get = (seconds) => `printf 'GET / HTTP/1.0\\r\\nHost: it\\r\\n\\r\\n' >&3; timeout ${seconds} cat <&3`;
      expect(await text(sandbox, `${connect}; ${get(30)}`)).toMatch(/reached it$/);

      let late = "";
      const waiting = sandbox.spawn(`${connect}; echo open; read; ${get(1)}`, {}, (chunk) => (late += chunk));
      await vi.waitFor(() => expect(late).toBe("open\n"), 10_000);
      await sandbox.setNetwork(NONE);
      waiting.write("\n");
      await waiting.exited;
      expect(late).not.toContain("reached");
    },
  );

  test.runIf(hasCompose)(
    "sidecars follow the policy unless they name their networks, and reach each other under all",
    async () => {
      const server = `{ image: "node:20-bookworm-slim", command: [node, -e, "http.createServer((_, it) => it.end('hi')).listen(8000)"], healthcheck: { test: "bash -c ': </dev/tcp/127.0.0.1/8000'", interval: 100ms, retries: 600 }`;
      const files = {
        [COMPOSE]: `
        services:
          near: ${server} }
          far: ${server}, networks: [default, back] }
          deep: ${server}, networks: [back] }
        networks: { back: { internal: true } }`,
      };
      const grants = { access: ["open-sidecars"], variables: {} };
      const policies = { ...allowlist("a.test"), phasePolicies: [PUBLIC, NONE, allowlist("0.0.0.0/0")] };
      const sandbox = await start("docker", environmentOf({ files, grants, ...policies }), [NODE]);
      const [near, far, deep] = ["near", "far", "deep"].map((name) => sandbox.service(name));
      const own = `direct http://${OWN_ADDRESS}:${world.port}`;
      const listed = { "tunnel https://a.test": "reached a.test", "proxy http://c.test": "blocked", [own]: "blocked" };
      await expectWays(near, { ...listed, [`direct https://a.test:${world.securePort}`]: "reached a.test" }, "node");
      await expectWays(far, { [own]: `reached ${OWN_ADDRESS}` }, "node");

      await sandbox.setNetwork(PUBLIC);
      await expectWays(near, { [own]: `reached ${OWN_ADDRESS}` }, "node");
      await expectWays(
        deep,
        { [own]: "blocked", "direct http://a.test": "blocked", "direct http://far:8000": "hi" },
        "node",
      );

      await sandbox.setNetwork(NONE);
      await expectWays(sandbox, {
        "direct http://localhost:8000": "hi",
        "direct http://near:8000": "hi",
        "direct http://far:8000": "hi",
        "direct http://deep:8000": "blocked",
        "direct http://a.test": "blocked",
      });
    },
  );
});
