// Runs one program of code mode, in the sandbox. The first process watches the limits and speaks to the runner, a JSON
// value a line. The program has a second to itself, so that no loop, exit or flood of its own can stop the report.
const { spawn } = require("node:child_process");
const { readFileSync } = require("node:fs");
const { builtinModules, createRequire, stripTypeScriptTypes } = require("node:module");
const { createInterface } = require("node:readline");
const { setTimeout: sleep } = require("node:timers/promises");
const { inspect } = require("node:util");
const vm = require("node:vm");

const MAX_OUTPUT_CHARACTERS = 64 * 2 ** 20;
const TICKS_PER_SECOND = 100;
const FILE = "program.ts";

function watch() {
  let child;
  const say = (message) => process.stdout.write(`${JSON.stringify(message)}\n`);
  const lines = createInterface({ input: process.stdin }).on("close", () => process.exit());
  lines.on("line", (line) => {
    const message = JSON.parse(line);
    child ??= start(message, say);
    child.send(message, () => {});
  });
}

function start({ timeoutSec, computeSec, memoryMb, isConfined }, say) {
  // V8's own limit is only a backstop: it misses buffers, and reports with a page of native frames.
  const flags = [`--max-old-space-size=${2 * memoryMb}`, ...(isConfined ? ["--permission"] : []), ...process.execArgv];
  const child = spawn("bash", ["--norc", "-p", "-c", 'exec "$@" 2>&1', "-", process.execPath, ...flags], {
    stdio: ["ignore", "pipe", "ignore", "ipc"],
  });
  let ending;
  let printed = 0;
  const stop = (error) => {
    ending ??= { error, wasStopped: true };
    child.kill("SIGKILL");
  };

  child.stdout.setEncoding("utf8").on("data", (output) => {
    printed += output.length;
    if (printed > MAX_OUTPUT_CHARACTERS) stop("was stopped after 64 MiB of output.");
    else say({ output });
  });
  child.on("message", (message) => {
    if (message?.ending) ending ??= message.ending;
    else say(message);
  });
  setTimeout(() => stop(`was stopped after ${timeoutSec} seconds.`), timeoutSec * 1000);
  const meter = setInterval(() => {
    const [user, system] = readFileSync(`/proc/${child.pid}/stat`, "utf8").split(") ").at(-1).split(" ").slice(11);
    const kilobytes = /^RssAnon:\s*(\d+)/m.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))?.[1];
    if (kilobytes > memoryMb * 1024) stop(`was stopped at its limit of ${memoryMb} MiB of memory.`);
    if (+user + +system > computeSec * TICKS_PER_SECOND) stop(`was stopped after ${computeSec} seconds of computing.`);
  }, 20);

  child.on("exit", (code, signal) => {
    clearInterval(meter);
    const report = () => {
      const error = signal ? `was ended by ${signal}.` : `exited with code ${code} before it returned.`;
      say({ ending: ending ?? (code === 0 ? {} : { error }) });
    };
    child.on("close", report);
    // Something that it started may hold its output open.
    setTimeout(() => setImmediate(report), 100);
  });
  return child;
}

class ToolCallError extends Error {
  name = "ToolCallError";
}

async function run({ code, names, isConfined }) {
  const waiting = new Map();
  let count = 0;
  // With the channel let go, Node notices a program that waits for nothing.
  const hold = () => (waiting.size > 0 ? process.channel.ref() : process.channel.unref());
  process.on("message", ({ id, ...result }) => {
    waiting.get(id)(result);
    waiting.delete(id);
    hold();
  });
  hold();
  const call = async (name, input = {}) => {
    const id = ++count;
    process.send({ call: { id, name, input } });
    const { value, error } = await new Promise((resolve) => {
      waiting.set(id, resolve);
      hold();
    });
    if (error !== undefined) throw new ToolCallError(`${name}: ${error}`);
    return value;
  };
  const tools = Object.fromEntries(names.map((name) => [name, (input) => call(name, input)]));

  const exit = process.exit;
  const end = (ending) => process.stdout.write("", () => process.send({ ending }, () => exit()));
  const fail = (error) => end({ error: `threw ${describe(error)}` });
  process.on("uncaughtException", fail).on("unhandledRejection", fail);
  process.once("beforeExit", () => end({ error: "awaits a promise that nothing can settle." }));
  // Otherwise a loop that prints would fill memory with what it had not yet written.
  process.stdout._handle.setBlocking(true);
  Object.assign(inspect.defaultOptions, { depth: 8, maxArrayLength: null, maxStringLength: null });

  Object.assign(globalThis, { tools, ToolCallError, require: createRequire(`${process.cwd()}/`) });
  // `node -e` makes a global of each of its modules.
  if (isConfined) for (const name of ["require", "module", "fetch", "WebSocket", ...builtinModules]) hide(name);
  const importModuleDynamically = isConfined ? undefined : vm.constants.USE_MAIN_CONTEXT_DEFAULT_LOADER;
  try {
    const source = stripTypeScriptTypes(`(async () => {${code}\n})()`);
    const value = await vm.runInThisContext(source, { filename: FILE, importModuleDynamically, displayErrors: false });
    // Models often end with `main()`, and forget to await it.
    do await sleep(waiting.size > 0 ? 5 : 0);
    while (waiting.size > 0);
    if (value !== undefined) process.stdout.write(`${typeof value === "string" ? value : asJson(value)}\n`);
    end({});
  } catch (error) {
    fail(error);
  }
}

function hide(name) {
  if (!["process", "console", "crypto"].includes(name)) delete globalThis[name];
}

/** JSON would show a Map, a Set or an Error as `{}`, and fails on a BigInt or a cycle. */
function asJson(value) {
  const plain = (_, field) => {
    const isLost = [Map, Set, Error, Promise].some((type) => field instanceof type);
    return isLost ? inspect(field) : field;
  };
  try {
    return JSON.stringify(value, plain) ?? inspect(value);
  } catch {
    return inspect(value);
  }
}

function describe(error) {
  if (typeof error?.message !== "string") return inspect(error);
  const line = /program\.ts:(\d+)/.exec(error.stack)?.[1];
  return `${error.name}${line ? ` on line ${line}` : ""}: ${error.message}`;
}

if (process.send) process.once("message", run);
else watch();
