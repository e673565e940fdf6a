// An npm registry on the engine's bridge, for the versions of one package that were downloaded beforehand.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { BRIDGE, run } from "./workspace.ts";

export async function serveTarballs(dir: string): Promise<string> {
  const served = new Map<string, Buffer | string>();
  const server = createServer(({ url = "" }, response) => {
    const body = served.get(decodeURIComponent(url));
    response.writeHead(body ? 200 : 404).end(body);
  });
  await once(server.listen(0, BRIDGE), "listening");
  const origin = `http://${BRIDGE}:${(server.address() as AddressInfo).port}`;

  const versions: Record<string, object> = {};
  for (const file of readdirSync(dir)) {
    const bytes = readFileSync(join(dir, file));
    const manifest = JSON.parse((await run("tar", ["-xzOf", join(dir, file), "package/package.json"])).stdout);
    const integrity = `sha512-${createHash("sha512").update(bytes).digest("base64")}`;
    versions[manifest.version] = { ...manifest, dist: { tarball: `${origin}/${file}`, integrity } };
    served.set(`/${file}`, bytes);
    served.set(`/${manifest.name}`, JSON.stringify({ name: manifest.name, "dist-tags": {}, versions }));
  }
  return origin;
}
