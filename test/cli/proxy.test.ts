// Every host here ends in .test, and exists only in the eyes of the test's own proxy on loopback.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { execa, execaSync } from "execa";
import fc from "fast-check";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { runTool } from "../../adapters/install/tool.ts";
import { proxyEnvironment, proxyEnvironmentOfBuilds, proxyFor } from "../../support/proxy.ts";
import { installingHost } from "../adapters/host.ts";
import { harnessgrid, scratch, writeFiles } from "../support/cli.ts";
import { project, scriptedModel, task } from "../support/grids.ts";
import { available } from "../support/needs.ts";
import { hasDocker } from "../support/sandboxes.ts";

async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return server.address().port;
}

/** Passes a request on to a server of the test's. */
const passTo = (origin) => (incoming, outgoing) => {
  const { pathname, search } = new URL(incoming.url, origin);
  const { method, headers } = incoming;
  incoming.pipe(
    request(origin + pathname + search, { method, headers }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
    ),
  );
};

/** As Squid does by default, it tunnels to port 443 alone. Whatever the host, plain requests go to `origin`. */
async function startProxy(origin, tlsPort = undefined) {
  const seen = [];
  const note = ({ method, url, headers }) => {
    const user = atob(headers["proxy-authorization"]?.split(" ")[1] ?? "");
    seen.push(`${method} ${url} ${user}`.trim());
    return user;
  };
  const server = createServer((incoming, outgoing) =>
    note(incoming).endsWith(":wrong") ? outgoing.writeHead(407).end() : passTo(origin)(incoming, outgoing),
  ).on("connect", (incoming, client) => {
    note(incoming);
    if (!tlsPort || !incoming.url.endsWith(":443")) return client.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    const far = connect(tlsPort, "127.0.0.1");
    for (const socket of [client, far]) socket.on("error", () => {});
    client.pipe(far).pipe(client);
  });
  return { address: `127.0.0.1:${await listening(server)}`, seen };
}

const hasOpenssl = available("openssl", !execaSync("openssl", ["version"], { reject: false }).failed);

test.runIf(hasOpenssl)("provider calls and doctor use the env file's proxy, but not for loopback", async () => {
  const model = await scriptedModel(() => ({ text: "No." }));
  const far = ["https://tls.test", "http://plain.test:8000"];
  const models = [...far, model.origin].map((it, index) => ({ ...model.spec, id: `m${index}`, base_url: `${it}/v1` }));
  const grid = project({ models, retries: 0 });
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(grid.dir, name));
  await execa`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=tls.test
    -addext subjectAltName=DNS:tls.test -keyout ${key} -out ${cert}`;
  const tls = createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, passTo(model.origin));
  const proxy = await startProxy(model.origin, await listening(tls));
  writeFiles(grid.dir, { ".env": `HTTPS_PROXY=http://me:p%40ss@${proxy.address}\nhttp_proxy=${proxy.address}\n` });
  const env = { NODE_EXTRA_CA_CERTS: cert };

  expect((await grid.run(["--env-file", ".env"], env)).stdout).toContain("3 of 3 trials graded");
  expect(proxy.seen.splice(0).sort()).toEqual([
    "CONNECT tls.test:443 me:p@ss",
    "POST http://plain.test:8000/v1/chat/completions",
  ]);

  const doctor = await harnessgrid(["doctor", "grid.yaml", "--env-file", ".env"], {
    cwd: grid.dir,
    env: { ...env, HTTP_PROXY: `me:wrong@${proxy.address}` },
  });
  expect(proxy.seen.sort()).toEqual(["CONNECT tls.test:443 me:p@ss", "GET http://plain.test:8000/v1/models me:wrong"]);
  expect(doctor.stdout).toMatch(/plain\.test:8000\/v1 does not answer:\s+Proxy\s+Authentication\s+Required/);
});

test("a harness and its runtime are installed through the proxy", async () => {
  const { mirror, install } = await installingHost([{ name: "@deepseek-ai/dsh", version: "9.9.9" }]);
  const proxy = await startProxy(mirror.origin);
  const { exitCode, stderr } = await install("dsh@9.9.9", {
    HTTP_PROXY: proxy.address,
    NODEJS_ORG_MIRROR: "http://node.test",
    npm_config_registry: "http://npm.test",
    FORCE_COLOR: "1",
  });
  expect(exitCode, stderr).toBe(0);
  expect(proxy.seen).toEqual(
    expect.arrayContaining(["GET http://node.test/v24.16.0/SHASUMS256.txt", "GET http://npm.test/@deepseek-ai%2fdsh"]),
  );
});

test("a suite is fetched through HTTP_PROXY, which git alone would pass over", async () => {
  const origin = `http://127.0.0.1:${await listening(createServer((_, outgoing) => outgoing.writeHead(404).end()))}`;
  const proxy = await startProxy(origin);
  const env = { HTTP_PROXY: proxy.address, HARNESSGRID_CACHE: scratch() };
  expect((await harnessgrid(["tasks", "list", "http://git.test/suite.git"], { env })).stderr).toContain("not found");
  expect(proxy.seen[0]).toBe("GET http://git.test/suite.git/info/refs?service=git-upload-pack");
});

test.skipIf(!hasDocker)("an image's build gets the proxy, and its agent does not", async () => {
  const check = '[[ $(< /seen) == "http://proxy.test:3128 inner.test,"* && ! $https_proxy$HTTPS_PROXY ]]';
  const files = task("one", { dockerfile: 'RUN echo "$https_proxy $NO_PROXY" > /seen', check });
  const grid = project({ harnesses: ["nop"], sandbox: "docker" }, files);
  const { stdout } = await grid.run([], { HTTPS_PROXY: "proxy.test:3128", no_proxy: "inner.test" });
  expect(stdout).toContain("1 of 1 trial graded, 1 passed");
});

describe("the variables", () => {
  afterEach(() => vi.unstubAllEnvs());
  const given = (variables) => {
    for (const name of ["http_proxy", "https_proxy", "no_proxy"].flatMap((it) => [it, it.toUpperCase()])) {
      vi.stubEnv(name, variables[name]);
    }
  };

  test.each([
    [{ HTTPS_PROXY: "upper:1", https_proxy: "lower:1" }, "lower:1"],
    [{ HTTPS_PROXY: "upper:1", https_proxy: "" }, "upper:1"],
    [{ HTTP_PROXY: "plain:1" }, undefined],
    [{ HTTPS_PROXY: "upper:1", NO_PROXY: "a.test", no_proxy: "" }, undefined],
  ])("%j send https://a.test to %s", (variables, host) => {
    given(variables);
    expect(proxyFor(new URL("https://a.test"))?.host).toBe(host);
  });

  test.each([
    ["a.test", ["a.test", "b.a.test:8000"], ["ba.test", "a.test.b.test"]],
    ["x.test, .A.test *.c.test", ["a.test", "b.a.test", "b.c.test"], ["b.test"]],
    ["a.test:443,b.test:8000,10.0.0.1:8000", ["a.test", "b.test:8000", "10.0.0.1:8000"], ["b.test", "10.0.0.1"]],
    ["10.0.0.0/8,fd00::/8,192.0.2.1", ["10.9.8.7:8000", "[fd00::1]", "192.0.2.1"], ["11.0.0.1", "192.0.2.10"]],
    ["x.test,*", ["a.test"], []],
    ["10.0.0.0/,10.0.0.0/99", ["localhost", "127.0.0.2", "[::1]"], ["10.0.0.0"]],
  ])("NO_PROXY=%s", (NO_PROXY, direct, proxied) => {
    given({ HTTPS_PROXY: "proxy.test:1", NO_PROXY });
    expect([...direct, ...proxied].filter((host) => !proxyFor(new URL(`https://${host}`)))).toEqual(direct);
  });

  test("no other entry of NO_PROXY undoes one that matches", () => {
    const noise = fc.string({ unit: fc.constantFrom(..."0129af.:/*[]%, ") });
    const property = fc.property(noise, (text) => {
      given({ HTTPS_PROXY: "proxy.test:1", NO_PROXY: `${text},10.0.0.0/8` });
      expect(proxyFor(new URL("https://10.1.2.3"))).toBeUndefined();
    });
    fc.assert(property, { seed: 1 });
  });

  test("one that is no address is refused, and its password is not shown", () => {
    given({ https_proxy: "ftp://me:secret@proxy.test" });
    expect(proxyEnvironment).toThrow(/^HTTPS_PROXY is not a proxy's address(?!.*secret)/);
  });

  test.each(["me:secret@proxy.test:1", "127.0.0.1:1"])("a build is not given %s", (HTTPS_PROXY) => {
    given({ HTTPS_PROXY, HTTP_PROXY: "proxy.test:1" });
    expect(proxyEnvironmentOfBuilds()).toEqual({});
  });

  test("FORCE_COLOR does not colour what an installer prints", async () => {
    vi.stubEnv("FORCE_COLOR", "1");
    expect(await runTool(process.execPath, ["-p", "1"])).toBe("1");
  });
});
