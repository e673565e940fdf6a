import { inspect } from "node:util";
import * as z from "zod";
import type { PluginEntry } from "../../profiles/types.ts";
import { SetupError } from "../../sandbox/types.ts";
import { messageOf } from "../../support/errors.ts";
import { EXTENSIONS } from "./extensions/index.ts";
import { pluginsFor } from "./needs.ts";
import { STANDARD } from "./plugins/index.ts";
import { asParameters, checkInput, cut } from "./tool.ts";
import type { Agent, Hooks, Plugin, Tool, ToolResult } from "./types.ts";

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
        parameters: z.looseObject({ type: z.literal("object").optional() }),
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
    return checkedHooks(id, hooks);
  } catch (error) {
    agent.signal.throwIfAborted();
    throw new SetupError(`The plugin ${id} did not load: ${messageOf(error)}`);
  }
}

/** With what goes into its tools and comes out of its hooks checked. They may be methods of a class. */
function checkedHooks(id: string, hooks: Hooks): Hooks {
  const checked = (source: string, result: ToolResult): ToolResult => {
    if (typeof result?.text === "string") return result;
    throw new SetupError(
      `In the plugin ${id}, ${source} returned ${cut(inspect(result), 0, 200)}, which has no \`text\`.`,
    );
  };
  const tools = (hooks.tools ?? []).map((tool): Tool => {
    const parameters = asParameters(tool.parameters);
    const schema = z.fromJSONSchema(parameters);
    const run: Tool["run"] = async (input, call) => {
      const result = (await tool.run(checkInput(schema, input), call)) ?? "";
      return typeof result === "string" ? result : checked(`the tool ${tool.name}`, result);
    };
    return { ...tool, parameters, run };
  });
  const bound: Hooks = Object.fromEntries(
    hooksSchema.keyof().options.map((name) => {
      const value = hooks[name];
      return [name, typeof value === "function" ? value.bind(hooks) : value];
    }),
  );
  const { aroundCall } = bound;
  if (aroundCall) bound.aroundCall = async (call, next) => checked("aroundCall", await aroundCall(call, next));
  return { ...bound, tools };
}
