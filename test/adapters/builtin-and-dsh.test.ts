import { expect, test } from "vitest";
import { bash, project, REWARD, scriptedModel, task, turns } from "../support/grids.ts";
import { call } from "./builtin-trial.ts";
import { isInstalled, keptFile } from "./trials.ts";

const editor = (input) => call("str_replace_editor", input);

/** A schema without its wording. */
const shapeOf = (tools) =>
  JSON.parse(JSON.stringify(tools, (key, value) => (key === "description" ? undefined : value)));

test.runIf(isInstalled("dsh"))(
  "in minimal, builtin and dsh offer the same tools and leave the same files",
  async () => {
    const script = turns(
      bash("mkdir -p src && cd src && NAME=kept"),
      bash("echo $NAME >name; cat >notes <<'E'\nit's $HOME\n中\nE\nchmod 750 name; ln -s name link"),
      editor({ command: "create", path: "/app/new/a.txt", file_text: "one\n\ttwo\ntwo\n" }),
      editor({ command: "create", path: "/app/new/a.txt", file_text: "refused" }),
      editor({ command: "str_replace", path: "/app/new/a.txt", old_str: "two", new_str: "refused" }),
      editor({ command: "str_replace", path: "/app/new/a.txt", old_str: "\ttwo", new_str: "$& é" }),
      editor({ command: "str_replace", path: "/app/new/a.txt", old_str: "one\n" }),
      editor({ command: "insert", path: "/app/new/a.txt", insert_line: 1, new_str: "between" }),
      editor({ command: "insert", path: "/app/new/a.txt", insert_line: 99, new_str: "refused" }),
      editor({ command: "create", path: "relative.txt", file_text: "refused" }),
      bash("exit 3"),
      bash('echo "$PWD [$NAME]" >after'),
    );
    const listing =
      "find . -mindepth 1 -printf '%p %y %l\\n' | sort; stat -c %a src/name; tail -n +1 after new/* src/n*";
    const files = task("one", { test: `{ ${listing}; } >/logs/verifier/files; echo 1 >${REWARD}` });
    const [ours, theirs] = await Promise.all(
      ["builtin", "dsh"].map(async (harness) => {
        const model = await scriptedModel(script);
        const grid = project({ models: [model.spec], harnesses: [harness], profiles: ["minimal"] }, files);
        await grid.run();
        return { tools: shapeOf(model.requests[0].body.tools), files: keptFile(grid.runDir, "verifier/files") };
      }),
    );
    expect(ours.files).toMatch(/\/app \[\].*\$& é\nbetween\ntwo\n.*kept.*it's \$HOME\n中/s);
    expect(ours).toEqual(theirs);
  },
);
