import { calls } from "../row.ts";

export default {
  shell: (command) => calls("bash", { command }),
  timeoutSec: 40,
  native: { options: { config: { agent: { build: { prompt: "Ahoy." } } } }, shows: "Ahoy." },
};
