import fc from "fast-check";
import { expect, test } from "vitest";
import { HistoryParser } from "../../gateway/history-parser.ts";
import { spliceJson } from "../../gateway/json-splice.ts";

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
      expect(JSON.stringify(parser.parse(bytes).value)).toBe(JSON.stringify(body));
    }
  });
  fc.assert(property, { seed: 1 });
});

test("a message is parsed once, though another conversation and a changed system prompt come between", () => {
  const parser = new HistoryParser();
  const parse = (system, ...texts) =>
    parser.parse(Buffer.from(JSON.stringify({ system, messages: texts.map((content) => ({ content })) }))).value
      .messages;
  const [first, last] = parse("one", "task", "answer");
  parse("title", "other");
  const again = parse("two", "task", "answer", "more");
  expect(again[0]).toBe(first);
  expect(again[1]).toBe(last);
});

test.each([
  ["many", 100, 0],
  ["large", 3, 25e6],
])("old bodies are let go when %s others follow, whatever their lists are called", (_, count, size) => {
  const parser = new HistoryParser();
  const parse = (name, length = 0) =>
    parser.parse(Buffer.from(`{"${name}":[{},"${"x".repeat(length)}"]}`)).value[name][0];
  const first = parse("messages");
  expect(parse("messages")).toBe(first);
  for (let index = 0; index < count; index++) parse(`list${index}`, size);
  expect(parse("messages")).not.toBe(first);
});

test("a damaged body is taken or refused as by JSON.parse, whatever came before it", () => {
  const bodies = ['{"m":[12,{"a":[1]},"x,y",[]],"n":[],"o":{"p":1}}', '{ "m" : [ 12 , 3 ] , "m" : [ ] }', "{}"];
  const edit = fc.tuple(fc.nat(50), fc.nat(3), fc.string({ unit: fc.constantFrom(...'[]{},:"\\ 1'), maxLength: 2 }));
  const outcomeOf = (parse) => {
    try {
      return JSON.stringify(parse());
    } catch (error) {
      return error.name;
    }
  };
  const property = fc.property(fc.constantFrom(...bodies), fc.array(edit, { maxLength: 3 }), (body, edits) => {
    const parser = new HistoryParser();
    let text = body;
    for (const [at, removed, added] of [[1, 0, ""], ...edits]) {
      text = text.slice(0, at + 1) + added + text.slice(at + 1 + removed);
      expect(outcomeOf(() => parser.parse(Buffer.from(text)).value)).toBe(outcomeOf(() => JSON.parse(text)));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 5000 });
});

test("spliced JSON means the edited value and keeps the bytes of the rest", () => {
  const key = fc.string({ unit: fc.constantFrom(...'ab"\\:,{题'), maxLength: 2 });
  const objects = fc.dictionary(key, fc.jsonValue(), { noNullPrototype: true });
  const property = fc.property(
    objects,
    objects,
    objects,
    fc.nat(2),
    fc.boolean(),
    (kept, old, fresh, indent, knows) => {
      const bytes = Buffer.from(JSON.stringify({ first: 1, kept, list: [kept, old], old }, null, indent));
      const { value, marks } = new HistoryParser().parse(bytes);
      const splice = (after) => String(Buffer.concat(spliceJson(bytes, value, after, knows ? marks : undefined)));
      const edited = { kept: value.kept, list: [value.kept, fresh], added: fresh };
      for (const after of [edited, { ...value, more: 1 }, fresh]) {
        expect(JSON.parse(splice(after))).toEqual(JSON.parse(JSON.stringify(after)));
      }
      expect(splice(edited)).toContain(JSON.stringify({ kept }, null, indent).slice(1, -2));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a pinned field that a harness gave twice goes out once", () => {
  const bytes = Buffer.from('{"top_p":{"a":1},"n":1.0,"top_p":0.5}');
  expect(spliceJson(bytes, JSON.parse(bytes), { top_p: 1, n: 1 }).join("")).toBe('{"n":1.0,"top_p":1}');
});
