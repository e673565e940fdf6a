import { calls } from "../row.ts";

export default {
  shell: (command) => calls("run_shell_command", { command }),
  aside: ({ tools }) => (tools.some(({ name }) => name === "run_shell_command") ? undefined : { text: "Nothing." }),
  findLookups: (servers) => calls("tool_search", { query: `select:${servers.map((it) => `mcp__${it}__lookup`)}` }),
  lookup: (server) => calls("tool_call", { name: `mcp__${server}__lookup`, arguments: {} }),
  timeoutSec: 40,
  cannot: { keepServers: "it ends a command's process group, so only a setsid job survives" },
  native: { options: { config: { context: { includeDirectories: ["/srv"] } } }, shows: "/srv" },
};
