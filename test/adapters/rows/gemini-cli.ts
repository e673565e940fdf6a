import { calls } from "../row.ts";

export default {
  shell: (command) => calls("run_shell_command", { command }),
  timeoutSec: 40,
  native: { options: { config: { context: { includeDirectories: ["/srv"] } } }, shows: "/srv" },
};
