import { hash } from "node:crypto";
import type { ConfigOf } from "../../../profiles/plugins/index.ts";
import { STATE } from "../../places.ts";
import { ends } from "../tool.ts";
import type { Agent, Hooks } from "../types.ts";

/** Outside the work directory, which the verifier may compare with what it expects. */
const FOLDER = `${STATE}/results`;
const NOTE_BYTES = 200;

export function spill({ sandbox }: Agent, { max_bytes }: ConfigOf<"spill">): Hooks {
  return {
    async aroundCall(call, next) {
      const result = await next(call);
      const { text, whole = text } = result;
      const bytes = Buffer.byteLength(whole);
      // A program reads all of an inner call's result, and `read` has a limit of its own.
      if (bytes <= max_bytes || call.parent || call.name === "read") return result;

      // Named by its content, so that a replay sees the same result.
      const path = `${FOLDER}/${hash("sha256", whole).slice(0, 12)}.txt`;
      await sandbox.upload([{ type: "file", path, mode: 0o644, content: Buffer.from(whole) }]);
      const half = (max_bytes - NOTE_BYTES) >> 1;
      const [head, tail] = ends(whole, half, half);
      return { ...result, text: `${head}\n[The middle is left out. ${bytes} bytes are in ${path}.]\n${tail}` };
    },
  };
}
