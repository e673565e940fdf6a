import { expect, test } from "vitest";
import { bash } from "../support/grids.ts";
import { opening, runProfile } from "./support.ts";

const roundOf = (conversation) => Number(/This is round (\d+)/.exec(opening(conversation))[1]);

test("each round is a new conversation with the last report, until one reports the task complete", async () => {
  const reports = ["Half is done.", "It is not STATUS: complete yet.\nSTATUS: continue", "**Status:** `Complete`"];
  const script = (conversation, turn) =>
    turn === 0 ? bash("touch done") : { text: reports[roundOf(conversation) - 1] };
  const { trial, asked, grid } = await runProfile({ extends: "minimal", plugins: ["ralph"] }, script);
  expect(asked.map((it) => `${roundOf(it)}:${it.messages.length}`)).toEqual(["1:1", "1:3", "2:1", "2:3", "3:1", "3:3"]);
  expect(opening(asked[2])).toMatch(/^Do one\..*report:\nHalf is done\.$/s);
  expect(opening(asked[4])).not.toContain("Half is done.");
  expect(trial).toMatchObject({ status: "passed", turns: 6 });
  expect(await grid.sql("from requests where side")).toEqual([]);
});

test("a check overrules the agent's word, up to the last round", async () => {
  const ralph = { max_rounds: 2, until: "echo 3 tests failed; false" };
  const { asked, logged } = await runProfile({ extends: "minimal", plugins: { ralph } }, () => ({
    text: "STATUS: complete",
  }));
  expect(asked.map(roundOf)).toEqual([1, 2]);
  expect(opening(asked[1])).toMatch(/exited with code 1:\n\$ echo 3 tests failed; false\n3 tests failed$/);
  expect(logged("round").map(({ is_done }) => is_done)).toEqual([false, false]);
});
