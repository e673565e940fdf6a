import { PROTOCOL_NAMES } from "../../gateway/protocols/types.ts";
import { type Adapter, PROFILE_SETTINGS } from "../types.ts";
import { extrasFor } from "./needs.ts";

/** Our own agent. It speaks whichever protocol the model does, so it is never translated. */
export const builtin: Adapter = {
  name: "builtin",
  // Raised whenever what the model sees changes, so that a resumed run never mixes two prompts.
  version: "1",
  protocols: PROTOCOL_NAMES,
  profiles: ["standard", "minimal", "code"],
  settings: PROFILE_SETTINGS,
  tools: { minimal: ["bash", "str_replace_editor"] },
  extras: extrasFor,
  run: async (context) => (await import("./run.ts")).runBuiltin(context),
};
