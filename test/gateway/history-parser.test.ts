import fc from "fast-check";
import { expect, test } from "vitest";
import { HistoryParser } from "../../gateway/history-parser.ts";

test("any series of bodies is parsed as JSON.parse would, and a cut one is refused", () => {
  const text = fc.string({ unit: fc.constantFrom(...'"\\{}[],:a题') });
  const message = fc.dictionary(fc.constantFrom("item", "content", "__proto__"), fc.oneof(text, fc.jsonValue()));
  const series = fc.array(message, { minLength: 1, maxLength: 4 }).chain((pool) => {
    const known = fc.constantFrom(...pool);
    const member = fc.oneof(fc.array(fc.oneof(known, fc.array(known), text)), known, text, fc.jsonValue());
    return fc.array(fc.tuple(fc.dictionary(text, member), fc.constantFrom(0, 1), fc.nat()));
  });
  const property = fc.property(series, (bodies) => {
    const parser = new HistoryParser();
    for (const [body, indent, cut] of bodies) {
      const bytes = Buffer.from(JSON.stringify(body, null, indent));
      expect(() => parser.parse(bytes.subarray(0, cut % bytes.length))).toThrow(SyntaxError);
      expect(JSON.stringify(parser.parse(bytes))).toBe(JSON.stringify(body));
    }
  });
  fc.assert(property, { seed: 1 });
});

test("a message is parsed once, though another conversation and a changed system prompt come between", () => {
  const parser = new HistoryParser();
  const parse = (system, ...texts) =>
    parser.parse(Buffer.from(JSON.stringify({ system, messages: texts.map((content) => ({ content })) }))).messages;
  const [first] = parse("one", "task");
  parse("title", "other");
  expect(parse("two", "task", "more")[0]).toBe(first);
});
