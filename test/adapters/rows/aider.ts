import { quote } from "../../../sandbox/quote.ts";

// It gives each line to /bin/sh.
const inBash = (lines) => lines.split("\n").map((line) => quote("bash", "-c", line));

export default {
  shell: (command) => ({ text: `\`\`\`bash\n${inBash(command).join("\n")}\n\`\`\`` }),
  textCommands: true,
  leaves: [".git", ".aider.tags.cache.*"],
  timeoutSec: 20,
  cannot: { seeOutput: "it runs a reply's commands and then ends" },
  native: { options: { config: { "chat-language": "Welsh" } }, shows: "Welsh" },
};
