import { quote } from "../../../sandbox/quote.ts";
import { calls } from "../row.ts";

export default {
  // Its tool is named bash and runs /bin/sh.
  shell: (command) => calls("bash", { command: quote("bash", "-c", command) }),
  finish: calls("bash", { command: "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT" }),
  timeoutSec: 20,
  native: { options: { config: { agent: { system_template: "Ahoy." } } }, shows: "Ahoy." },
};
