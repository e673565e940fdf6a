// A model as a grid or a claim names it.
import * as z from "zod";
import { closedObject } from "../support/schema.ts";
import { suggest } from "../support/suggest.ts";
import { compatSchema } from "./protocols/compat.ts";
import { PROTOCOL_NAMES } from "./protocols/types.ts";
import { tariffSpecSchema } from "./tariff-source.ts";

const KEY_IN_FILE = "must not hold a key, since the run keeps a copy of it. Name the key's variable in api_key_env";
const NAMES_A_KEY = /^(authorization|(.*[-_])?(api[-_]?key|key|token|secret))$/i;

const name = z
  .string()
  .trim()
  .min(1)
  .max(200)
  .regex(/^\P{C}*$/u, "must not hold control characters");

const baseUrl = z
  .url({ protocol: /^https?$/, error: "must be a URL such as http://127.0.0.1:8000/v1" })
  .refine((text) => {
    const url = URL.parse(text);
    return (
      !url?.username && !url?.password && ![...(url?.searchParams.keys() ?? [])].some((it) => NAMES_A_KEY.test(it))
    );
  }, KEY_IN_FILE)
  .transform((text) => new URL(text).href.replace(/\/+$/, ""));

const modelObject = closedObject({
  id: name,
  model: name.optional(),
  protocol: z
    .string()
    .trim()
    .toLowerCase()
    .pipe(
      z.enum(PROTOCOL_NAMES, { error: (issue) => `unknown protocol. ${suggest(`${issue.input}`, PROTOCOL_NAMES)}` }),
    )
    .optional(),
  base_url: baseUrl.optional(),
  api_key_env: z
    .string()
    .trim()
    .regex(/^[A-Za-z_]\w*$/, "must be the name of an environment variable, such as MY_KEY, not the key or $MY_KEY")
    .optional(),
  tariff: tariffSpecSchema.optional(),
  concurrency: z.int().positive().optional(),
  bills_after_hangup: z.boolean().optional(),
  compat: compatSchema
    .refine((compat) => !Object.keys(compat.extra_headers ?? {}).some((it) => NAMES_A_KEY.test(it)), {
      path: ["extra_headers"],
      error: KEY_IN_FILE,
    })
    .optional(),
});

export const modelSpecSchema = z.union([name, modelObject], {
  error: "must be a name such as deepseek/deepseek-v4-pro, or a mapping with id and base_url",
});

export type ModelSpec = z.output<typeof modelSpecSchema>;
export type ModelObject = z.output<typeof modelObject>;
