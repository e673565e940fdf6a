import { calls } from "../row.ts";

export default {
  shell: (command) => calls("bash", { command }),
  lookup: (server) => calls("codemode", { code: `return await tools.mcp__${server}__lookup({})` }),
  native: { options: { config: { defaultTools: ["+grep"] } }, shows: '"name":"grep"' },
};
