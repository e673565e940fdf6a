import * as z from "zod";
import type { Tool, ToolCall, ToolResult } from "./types.ts";

export const MAX_SHOWN_BYTES = 64_000;
/** Half a surrogate pair is invalid JSON to some providers. */
const HALF_PAIRS = /^[\udc00-\udfff]|[\ud800-\udbff]$/g;

/** The model's mistake. It goes back as the call's result, even from an `aroundCall` hook. */
export class ToolError extends Error {}

export function defineTool<Schema extends z.ZodObject>(
  name: string,
  description: string,
  schema: Schema,
  run: (input: z.output<Schema>, call: ToolCall) => ReturnType<Tool["run"]>,
  traits: Pick<Tool, "returns" | "concurrent"> = {},
): Tool {
  const { $schema: _, ...parameters } = z.toJSONSchema(schema, {
    io: "input",
    // The bounds of a safe integer tell the model nothing, and are paid for in every request.
    override: ({ jsonSchema }) => {
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return { name, description, parameters, ...traits, run: (input, call) => run(checkInput(schema, input), call) };
}

/** Another's schema, as every provider takes one: some refuse `$schema`, and a top that is no object with `properties`. */
export function asParameters({ $schema: _, ...schema }: Tool["parameters"]): Tool["parameters"] {
  return { ...schema, type: "object", properties: schema.properties ?? {} };
}

export function checkInput<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  // Some models send null for an argument that they mean to leave out.
  const lenient = schema.safeParse(JSON.parse(JSON.stringify(input ?? {}), (_, field) => field ?? undefined));
  if (lenient.success) return lenient.data;
  throw new ToolError(z.prettifyError(result.error));
}

/** Text that can be an argument of a command. */
export const shellText = z.string().refine((text) => !text.includes("\0"), "cannot hold a NUL character");

export function cut(text: string, start: number, end?: number): string {
  return text.slice(start, end).replace(HALF_PAIRS, "");
}

export function clip(text: string, max = 16_000): string {
  return text.length <= max
    ? text
    : `${cut(text, 0, max)}\n<response clipped> Only the first ${max} characters are shown.`;
}

/** Whole characters from each end of a text, within so many bytes. */
export function ends(text: string, headBytes: number, tailBytes: number): [head: string, tail: string] {
  const bytes = Buffer.from(text);
  const head = bytes.toString("utf8", 0, headBytes).replace(/\ufffd$/, "");
  return [head, bytes.toString("utf8", bytes.length - tailBytes).replace(/^\ufffd{1,3}/, "")];
}

/** Fit for the model with or without `spill`, which gets the whole. */
export function bounded(whole: string): ToolResult {
  const extra = Buffer.byteLength(whole) - MAX_SHOWN_BYTES;
  if (extra <= 0) return { text: whole };
  return { text: ends(whole, MAX_SHOWN_BYTES / 2, MAX_SHOWN_BYTES / 2).join(`\n[${extra} bytes left out]\n`), whole };
}
