import { calls } from "../row.ts";

export default {
  shell: (cmd) => calls("exec_command", { cmd }),
  cannot: { keepServers: "It ends a command's process group with the command. Only setsid jobs survive." },
  native: { options: { args: ["-c", "model_reasoning_summary=detailed"] }, shows: '"summary":"detailed"' },
};
