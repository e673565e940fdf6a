import * as z from "zod";
import { parseMoney } from "../billing/money.ts";
import { closedObject, keyword, oneOrMore, parsedBy } from "../support/schema.ts";
import { mcpServerSchema, variablesSchema } from "./mcp.ts";

/** Timers overflow at 24 days, and then fire at once. */
const MAX_SECONDS = 14 * 24 * 3_600;

export const limitsSchema = closedObject({
  cost: parsedBy(parseMoney).optional(),
  tokens: z.int().positive().optional(),
  requests: z.int().positive().optional(),
  time_sec: z.number().positive().max(MAX_SECONDS).optional(),
});

export type TrialLimits = z.output<typeof limitsSchema>;

const word = z.string().trim().min(1);

export const switchSchema = z.union([z.boolean(), z.null(), z.record(z.string(), z.json())], {
  error: "must be true, false or the plugin's settings",
});
const switchesSchema = z.record(word, switchSchema);

/** `{ todo: true, web: false, shell: { timeout_sec: 30 } }`, or a list of ids and such tables. */
export const pluginsSchema = z.union([word, switchesSchema, z.array(z.union([word, switchesSchema])).max(1_000)], {
  error: "must be a list of plugins, or a table such as `{ todo: true, web: false }`",
});

const nativeSchema = closedObject({
  args: z.array(parsedBy(String)).optional(),
  env: variablesSchema.optional(),
  config: z.record(z.string(), z.json()).optional(),
  patches: oneOrMore(word).optional(),
});

export const bundleSchema = closedObject({ description: z.string().optional(), plugins: pluginsSchema });

export const profileSchema = closedObject({
  name: word.max(200).optional(),
  description: z.string().optional(),
  extends: word.optional(),
  bundles: oneOrMore(word).optional(),
  plugins: pluginsSchema.optional(),
  effort: keyword(["off", "minimal", "low", "medium", "high", "xhigh", "max"]).optional(),
  temperature: z.number().min(0).max(2).optional(),
  top_p: z.number().gt(0).max(1).optional(),
  limits: limitsSchema.optional(),
  instructions: z
    .union([word, closedObject({ file: word })], { error: "must be text, or `{ file: PATH }`" })
    .optional(),
  skills: oneOrMore(word).optional(),
  mcp_servers: z.record(z.string(), mcpServerSchema.nullable()).optional(),
  harnesses: z.record(word, nativeSchema.nullable()).optional(),
});

/** What one file says. */
export type Written = z.output<typeof profileSchema>;
