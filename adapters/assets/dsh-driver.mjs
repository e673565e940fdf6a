// A dsh plugin, run in the sandbox: gives standard input to one agent of a preset, and says how its turn ended.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

/** One agent wakes the next only after it has written its log. */
const HANDOVER_MS = 100;
const LAST_WORDS_MS = 1_000;

export const inject = ["agents", "agentPresets", "sessions", "systemPrompt"];

export function apply(ctx, config) {
  if (config.instructions) {
    // As a variable, the text is never read as a template.
    ctx.systemPrompt.variable("instructions", () => config.instructions);
    ctx.systemPrompt.section({ name: "instructions", order: 1_000_000, text: "{{instructions}}" });
  }
  // Not awaited, because it waits for the loader, which waits for this function.
  drive(ctx, config).catch(async (error) => {
    // When another row has failed to load, dsh is about to say which, and exit.
    await setTimeout(LAST_WORDS_MS);
    process.stderr.write(`${error.stack}\n`);
    process.exit(1);
  });
}

async function drive(ctx, { preset, model, workdir, taskEnv }) {
  const text = (await buffer(process.stdin)).toString();
  await ctx.get("loader").await();
  // An agent that restarts its own server with `pkill node` must not hit the harness.
  process.title = "dsh";
  adoptEnvironment(taskEnv);
  process.chdir(workdir);

  const { agent } = await ctx.agents.create({
    sessionId: `session-${randomUUID()}`,
    meta: { cwd: workdir, agentPreset: preset },
    agentOptions: { provider: "deepseek-official", model },
    setup: async (agentCtx) => {
      await ctx.agentPresets.mount(agentCtx, preset);
    },
  });
  await agent.whenIdle();
  agent.followup({ id: randomUUID(), role: "user", content: [{ type: "text", text }], source: { kind: "user" } });
  await whenAllIdle(ctx);
  await ctx.sessions.flush(agent.session);

  const { kind, error } = agent.session.events.findLast((event) => event.type === "turn/end").data.reason;
  const ending = error ? `${error.code}: ${error.message}`.replace(/\s+/g, " ") : kind;
  // On exit dsh would spend seconds killing what the agent left running, which the verifier may need. So it stays.
  process.stdout.write(`turn ended: ${ending}\n`, () => process.kill(process.ppid, "SIGUSR1"));
}

/** A subagent runs in the background and wakes its parent when it ends, and a goal starts further rounds. */
async function whenAllIdle(ctx) {
  do {
    await Promise.all(ctx.agents.list().map((agent) => agent.whenIdle()));
    if (ctx.get("subagents") || ctx.get("goals")) await setTimeout(HANDOVER_MS);
  } while (ctx.agents.list().some(({ status }) => status !== "idle"));
}

/** dsh has read its settings by now. Its shell inherits what is here, less DSH_*, and should get the task's HOME. */
function adoptEnvironment(file) {
  const isOwn = (name) => name.startsWith("DSH_");
  for (const name of Object.keys(process.env)) if (!isOwn(name)) delete process.env[name];
  for (const [, name, value] of readFileSync(file, "utf8").matchAll(/([^=\0]+)=([^\0]*)/g)) {
    if (!isOwn(name)) process.env[name] = value;
  }
}
