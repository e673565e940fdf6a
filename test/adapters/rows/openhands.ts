import { calls } from "../row.ts";

export default {
  shell: (command) => calls("terminal", { command, security_risk: "LOW" }),
  lookup: (server) => calls(`${server}_lookup`, { security_risk: "LOW" }),
  timeoutSec: 30,
};
