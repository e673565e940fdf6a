import { calls } from "../row.ts";

export default {
  shell: (command) => calls("Bash", { command }),
  native: { options: { config: { language: "Welsh" } }, shows: "Welsh" },
};
