/** Names the subagent whose request this is. A fork's history is its parent's, so nothing else tells them apart. */
export const SUBAGENT_HEADER = "x-harnessgrid-subagent";
