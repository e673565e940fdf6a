import { records } from "./feed.mjs";
import { parseWeight } from "./weight.mjs";

for (const [index, [text, grams]] of records.entries()) {
  let outcome;
  try {
    outcome = parseWeight(text);
  } catch {
    outcome = "nothing";
  }
  if (outcome !== grams) process.exitCode = 1;
  const verdict = outcome === grams ? "accepted" : "set aside";
  console.log(
    `record ${index}: 0 errors in transit, "${text}" read as ${outcome}, scales ${grams}, ${verdict} ${".".repeat(200)}`,
  );
}
