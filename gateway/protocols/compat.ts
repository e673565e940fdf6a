import * as z from "zod";
import { closedObject } from "../../support/schema.ts";

/** Setting one of these would replace the harness's conversation, or give it a reply in a form it did not ask for. */
const OWNED_FIELDS = ["model", "messages", "input", "contents", "stream"];

/** How one model's endpoint departs from its protocol. What is left unset goes out as the harness sent it. */
export const compatSchema = closedObject({
  /** False for an endpoint that knows the role `system` only. */
  developer_role: z.boolean().optional(),
  /** True keeps the role of a later system message in translation. Many chat templates refuse or drop one. */
  late_system_messages: z.boolean().optional(),
  max_tokens_field: z.enum(["max_tokens", "max_completion_tokens"]).optional(),
  /** The most that a request may ask for. A larger cap is lowered to it. */
  max_output_tokens: z.int().positive().optional(),
  /** In tokens. The built-in harness compacts before it is full. */
  context_window: z.int().positive().optional(),
  thinking_format: z.enum(["effort", "deepseek", "openrouter", "qwen", "chat-template", "budget", "none"]).optional(),
  cache_id_field: z.enum(["user_id", "prompt_cache_key"]).optional(),
  extra_headers: z
    .record(
      z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "is not a header name"),
      z.string().regex(/^[\t -~]*$/, "must be one line of ASCII"),
    )
    .optional(),
  /** Merged into every request. Null removes a field. */
  extra_body: z
    .record(z.string(), z.json())
    .refine((body) => !OWNED_FIELDS.some((field) => field in body), `cannot set ${OWNED_FIELDS.join(", ")}`)
    .optional(),
});

export type Compat = z.output<typeof compatSchema>;
