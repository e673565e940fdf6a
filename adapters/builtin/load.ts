import { z } from "zod";
import type { PluginEntry } from "../../profiles/types.ts";
import { SetupError } from "../../sandbox/types.ts";
import { messageOf } from "../../support/errors.ts";
import { EXTENSIONS } from "./extensions/index.ts";
import { pluginsFor } from "./needs.ts";
import { STANDARD } from "./plugins/index.ts";
import { checkInput } from "./tool.ts";
import type { Agent, Hooks, Plugin } from "./types.ts";

const SHIPPED = { ...STANDARD, ...EXTENSIONS } as unknown as Record<string, Plugin>;

const hook = z.function().optional();
const text = z.string().optional();
/** A user's plugin is bundled without a type check, and a hook with a wrong name would silently never run. */
const hooksSchema = z.strictObject({
  prompt: z.union([text, hook]),
  context: text,
  tools: z
    .array(
      z.strictObject({
        name: z.string().regex(/^[a-zA-Z][\w-]{0,63}$/),
        description: z.string(),
        parameters: z.record(z.string(), z.unknown()),
        returns: text,
        concurrent: z.boolean().optional(),
        run: z.function(),
      }),
    )
    .optional(),
  ...{ offer: hook, aroundCall: hook, aroundRequest: hook, aroundRun: hook, onStop: hook, close: hook },
});

/** One at a time, so that those already loaded can be closed if a later one fails. */
export async function* loadPlugins(agent: Agent): AsyncGenerator<Hooks> {
  for (const entry of pluginsFor(agent.profile, agent.task)) {
    const plugin = entry.source === undefined ? SHIPPED[entry.id] : (it: Agent) => loadOwn(it, entry);
    if (!plugin) throw new SetupError(`builtin has no plugin "${entry.id}".`);
    yield await plugin(agent, entry.config);
  }
}

async function loadOwn(agent: Agent, { id, source = "", config }: PluginEntry): Promise<Hooks> {
  try {
    const module = await import(`data:text/javascript;base64,${Buffer.from(source).toString("base64")}`);
    if (typeof module.default !== "function") throw new Error("its default export is not a function");
    const hooks: Hooks = await module.default(agent, structuredClone(config));
    const { error } = hooksSchema.safeParse(hooks);
    if (error) throw new Error(z.prettifyError(error));
    const tools = (hooks.tools ?? []).map((tool) => {
      const schema = z.fromJSONSchema(tool.parameters);
      const run: typeof tool.run = async (input, call) => (await tool.run(checkInput(schema, input), call)) ?? "";
      return { ...tool, run };
    });
    return { ...hooks, tools };
  } catch (error) {
    agent.signal.throwIfAborted();
    throw new SetupError(`The plugin ${id} did not load: ${messageOf(error)}`);
  }
}
