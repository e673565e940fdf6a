// npm run bench -- [ROW...] [--size FACTOR] [--only-ours] [--keep]. README.md has the method.
import { delimiter, join } from "node:path";
import { parseArgs } from "node:util";
import { execa } from "execa";
import { messageOf } from "../../support/errors.ts";
import { packagePath } from "../../support/package-path.ts";
import { INSTALLED, install } from "./install.ts";
import { commands } from "./rows/commands.ts";
import { gateway } from "./rows/gateway.ts";
import { memory } from "./rows/memory.ts";
import { oracle } from "./rows/oracle.ts";
import { setup } from "./rows/setup.ts";
import { storage } from "./rows/storage.ts";
import { turns } from "./rows/turns.ts";
import { savedFigures } from "./saved.ts";
import { formatHead, formatLine, type Row } from "./table.ts";
import { importImage, keepRecords } from "./workspace.ts";

const ROWS: Record<string, Row> = {
  commands,
  gateway,
  storage,
  turns,
  setup,
  memory,
  "oracle-1": oracle(1),
  "oracle-8": oracle(8),
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    size: { type: "string", default: "1" },
    "only-ours": { type: "boolean", default: false },
    keep: { type: "boolean", default: false },
    inside: { type: "boolean", default: false },
  },
});
const size = Number(values.size);
const names = positionals.length > 0 ? positionals : Object.keys(ROWS);
if (!(size > 0) || names.some((name) => !Object.hasOwn(ROWS, name))) {
  console.error(`Usage: npm run bench -- [${Object.keys(ROWS).join("|")}]... [--size FACTOR] [--only-ours] [--keep]`);
  process.exit(2);
}

async function enterEngine(): Promise<void> {
  await execa(process.execPath, ["build.mjs"], { stdio: "inherit" });
  await install();
  const again = [process.execPath, ...process.execArgv, ...process.argv.slice(1), "--inside"];
  const env = { PATH: [join(INSTALLED.engine.dir, "bin"), process.env.PATH].join(delimiter) };
  const { exitCode } = await execa(packagePath(".ci/with-engine"), again, { env, stdio: "inherit", reject: false });
  process.exitCode = exitCode ?? 1;
}

async function measure(): Promise<void> {
  // A signal would skip the handler that removes the work folder.
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(130));
  console.log(await formatHead(size, values["only-ours"]));
  if (values.keep) console.error(`(the records stay in ${keepRecords()})`);
  await importImage();
  for (const name of names) {
    const startedAt = performance.now();
    const scale = (count: number): number => Math.ceil(count * size);
    const peer = savedFigures(`${name} at size ${size}`, values["only-ours"]);
    try {
      for await (const line of ROWS[name]({ scale, peer })) console.log(formatLine(line));
    } catch (error) {
      console.log(`| ${name} | | | | | **not measured** |`);
      console.error(messageOf(error));
      process.exitCode = 1;
    }
    console.error(`(${name} took ${Math.round((performance.now() - startedAt) / 1000)} s)`);
  }
  // Servers and kept-alive connections would hold the process open.
  process.exit();
}

await (values.inside ? measure() : enterEngine());
