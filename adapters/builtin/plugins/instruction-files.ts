import type { ConfigOf } from "../../../profiles/plugins/index.ts";
import { ends } from "../tool.ts";
import type { Agent, Hooks } from "../types.ts";
import { printedFiles, printFile, runScript } from "../workspace.ts";

/** From the root of the git repository, if there is one, down to the work directory. */
const FIND = `
  folders=("\${PWD%/}") folder=\${PWD%/}
  while [[ $folder && ! -e $folder/.git ]]; do folder=\${folder%/*}; folders=("$folder" "\${folders[@]}"); done
  [[ -e $folder/.git ]] || folders=("\${PWD%/}")
  for folder in "\${folders[@]}"; do
    for name in AGENTS.md CLAUDE.md AGENTS.local.md CLAUDE.local.md; do show "$folder/$name"; done
  done`;

export async function instructionFiles(agent: Agent, { max_bytes }: ConfigOf<"instruction-files">): Promise<Hooks> {
  const found = printedFiles(await runScript(agent, `${printFile(max_bytes + 1)}; ${FIND}`));
  const distinct = found.filter(({ text }, index) => text && found.findIndex((it) => it.text === text) === index);
  let room = max_bytes;
  // The nearest file is the most specific, so it is the last to lose anything.
  const shown = distinct.toReversed().map(({ path, text }) => {
    const kept = Buffer.byteLength(text) <= room ? text : ends(text, room, 0)[0];
    room -= Buffer.byteLength(kept);
    return `## ${path}\n\n${kept}${kept === text ? "" : "\n[The rest is left out for its size.]"}`;
  });
  if (shown.length === 0) return {};
  return {
    context: ["The project gives these instructions. A later file outranks an earlier.", ...shown.reverse()].join(
      "\n\n",
    ),
  };
}
