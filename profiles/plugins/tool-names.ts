// The shipped tools, by the names that rules and hooks use for them.

/** Each one's arguments have the same names in Claude Code. */
export const CLAUDE_NAMES = {
  ...{ bash: "Bash", read: "Read", write: "Write", edit: "Edit", glob: "Glob", grep: "Grep", skill: "Skill" },
  ...{ web_fetch: "WebFetch", web_search: "WebSearch", todo_write: "TodoWrite" },
  ...{ subagent: "Agent", subagent_fork: "Agent" },
};
export const EDITOR = "str_replace_editor";

export const TOOL_NAMES = [
  ...new Set(Object.entries(CLAUDE_NAMES).flat()),
  ...[EDITOR, "Task", "job_output", "job_list", "job_kill", "plan", "run_code"],
];

/** The argument that a rule's pattern is held against. */
export const SUBJECTS = {
  ...{ Bash: "command", Read: "file_path", Write: "file_path", Edit: "file_path", Glob: "path", Grep: "path" },
  ...{ WebFetch: "url", WebSearch: "query", Skill: "name" },
};
