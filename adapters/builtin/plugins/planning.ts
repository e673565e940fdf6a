// Neither tool changes anything: what the model writes stays in its conversation, and that is their whole effect.
import * as z from "zod";
import { defineTool } from "../tool.ts";
import type { Hooks } from "../types.ts";

export function plan(): Hooks {
  const schema = z.object({ plan: z.string().min(1).describe("The steps, and how you will check the result.") });
  return {
    prompt:
      "Unless the task is trivial, look around first, and write down your approach with `plan` before any change.",
    tools: [
      defineTool("plan", "Records your approach. Call it again if that changes.", schema, () => "Noted. Go ahead."),
    ],
  };
}

const STATUSES = ["pending", "in_progress", "completed"] as const;

export function todo(): Hooks {
  const schema = z.object({ todos: z.array(z.object({ content: z.string().min(1), status: z.enum(STATUSES) })) });
  const write = defineTool("todo_write", "Replaces your list of things to do.", schema, ({ todos }) => {
    const counts = STATUSES.map((status) => `${todos.filter((it) => it.status === status).length} ${status}`);
    return `The list has ${counts.join(", ")}.`;
  });
  return {
    prompt: "For work of several steps, keep a list with `todo_write`, and update it as each ends.",
    tools: [write],
  };
}
