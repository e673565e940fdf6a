import { calls } from "../row.ts";

export default {
  // Without `yieldMs` it stops waiting for a command after 10 s.
  shell: (command) => calls("exec", { command, yieldMs: 120_000 }),
  lookup: (server) => calls("tool_call", { id: `${server}__lookup`, args: {} }),
  timeoutSec: 60,
  cannot: { keepServers: "it ends what a command left in the background" },
  native: { options: { config: { agents: { defaults: { userTimezone: "Asia/Ulaanbaatar" } } } }, shows: "Ulaanbaatar" },
};
