// Follows a page of the manual as its reader would, with two changes: every model is a scripted one on loopback, and
// a run is cut down to two tasks.
import { once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { execa } from "execa";
import { parse, stringify } from "yaml";
import { textOf } from "../../gateway/protocols/parts.ts";
import { startScriptedModel } from "../../gateway/scripted/index.ts";
import { findTasks } from "../../tasks/find.ts";
import { harnessgrid, scratch, writeFiles } from "../support/cli.ts";
import { argumentsOf, blocksOf, commandsIn, isOurs } from "./manual.ts";

export const TASKS = ["cache-loader", "config-layers"];
const STARTER = findTasks("starter", ".");
const TAKES_MODELS = ["plan", "run", "doctor", "reproduce"];

/** Given a tool named bash, V4-Pro solves both tasks, and any other model the first. */
function script({ messages, tools, settings }) {
  const said = messages.map(({ parts }) => textOf(parts)).join();
  const solved = TASKS.slice(0, settings.model.includes("pro") ? 2 : 1);
  const task = STARTER.find((it) => solved.includes(it.name) && said.includes(it.instruction.trim()));
  const tool = tools.find(({ name }) => /^bash$/i.test(name));
  if (!task || !tool || messages.some(({ role }) => role === "assistant")) return { text: "Done." };
  const command = `bash <<'END_OF_SOLUTION'\n${readFileSync(join(task.dir, "solution/solve.sh"))}\nEND_OF_SOLUTION`;
  const described = tool.parameters.required?.includes("description") && { description: "Solve it" };
  return { toolCalls: [{ name: tool.name, arguments: { command, ...described } }] };
}

/** Rewrites the grid or claim that the arguments name, and moves `-m` into a grid, where a model can have an address. */
function onLoopback(args, cwd, origin) {
  const local = (model) =>
    typeof model === "string"
      ? { id: model, base_url: origin }
      : { ...model, base_url: model.base_url?.endsWith("/v1") ? `${origin}/v1` : origin };
  const named = /\.yaml$/.test(args[1] ?? "") ? args[1] : undefined;
  const flagged = args.filter((_, index) => args[index - 1] === "-m");
  if (!named && flagged.length === 0) return args;

  const settings = named ? parse(readFileSync(join(cwd, named), "utf8")) : {};
  if (flagged.length > 0) settings.models = flagged;
  settings.models &&= settings.models.map(local);
  settings.model &&= local(settings.model);
  const file = flagged.length > 0 ? "flags.yaml" : named;
  writeFileSync(join(cwd, file), stringify(settings));
  return [args[0], file, ...args.slice(named ? 2 : 1).filter((it) => it !== "-m" && !flagged.includes(it))];
}

function cutDown(args) {
  const runsTasks = /^(plan|run|tasks check|reproduce .* --\w)/.test(args.join(" "));
  if (!runsTasks) return args;
  const isStarter = args.includes("starter") || !(args.includes("-p") || args[0] === "tasks");
  const choice = isStarter && !args.some((it) => /^(-i|--tag)$/.test(it)) ? TASKS.flatMap((it) => ["-i", it]) : [];
  return [...args, ...choice, ...(args.includes("--tag") ? ["-l", "1"] : []), "-k", "1"];
}

/** A folder that has a clone's `examples/`, and `type`, which runs one command in it. */
export async function startReader(onFinished, files = {}) {
  const cwd = scratch(files, onFinished);
  cpSync("examples", join(cwd, "examples"), { recursive: true });
  const model = await startScriptedModel(script);
  onFinished(() => model.close());

  // Whatever the rewriting might miss ends here, and fails the test.
  const strays = [];
  const proxy = createServer().listen(0, "127.0.0.1");
  for (const event of ["request", "connect"]) {
    proxy.on(event, ({ url, socket }) => strays.push(url) && socket.destroy());
  }
  await once(proxy, "listening");
  onFinished(() => proxy.close());
  const address = `127.0.0.1:${proxy.address().port}`;
  const env = {
    ...{ HTTP_PROXY: address, HTTPS_PROXY: address, DEEPSEEK_API_KEY: "sk-dummy" },
    // The reader has no engine, so `doctor` and `clean` never meet a developer's own.
    DOCKER_HOST: `unix://${cwd}/no-engine`,
  };

  const nothingShared = { TMPDIR: scratch({}, onFinished), HARNESSGRID_CACHE: join(cwd, "cache") };

  async function type(command) {
    if (!isOurs(command)) return execa("bash", ["-c", command], { cwd, env: { ...env, EDITOR: "ls" }, reject: false });
    const args = argumentsOf(command);
    const safe = TAKES_MODELS.includes(args[0]) ? onLoopback(args, cwd, model.origin) : args;
    const running = harnessgrid(cutDown(safe), { cwd, env: args[0] === "clean" ? { ...env, ...nothingShared } : env });
    running.stdin.end();
    if (args[0] === "view") running.stderr.once("data", () => running.kill("SIGINT"));
    const result = await running;
    if (strays.length > 0) throw new Error(`${command} reached for ${strays.join(", ")}`);
    return result;
  }
  return { cwd, type };
}

/**
 * Saves a page's files and types its commands, in order. `outcomes` has `[command, exit code, output]`: the first whose
 * pattern fits a command applies, and a command that none fits must exit with 0. A reason in place of the code passes
 * the command over. It gives the patterns that fitted.
 */
export async function follow(page, { cwd, type }, { outcomes, reword = (command) => command }, expect) {
  const used = new Set();
  const blocks = blocksOf(page);
  for (const { file, text } of blocks) if (file) writeFiles(cwd, { [file]: text });
  for (const block of blocks) {
    for (const command of commandsIn(block)) {
      const [pattern, code = 0, output = /^/] = outcomes.find(([it]) => it.test(command)) ?? [];
      used.add(pattern);
      if (typeof code === "string") continue;
      const { exitCode, stdout, stderr } = await type(reword(command));
      const context = `${page}: ${command}\n${stderr}\n${stdout}`;
      expect.soft(exitCode, context).toBe(code);
      expect.soft(stdout, context).toMatch(output);
    }
  }
  return used;
}
