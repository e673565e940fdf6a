// The tools, as the TypeScript declarations that the model programs against.
import { lookUp, object } from "../../../../gateway/protocols/json.ts";
import type { Tool } from "../../types.ts";

/** Schemas come from MCP servers too, and may refer to themselves. */
const MAX_DEPTH = 12;
const MAX_TYPES = 5_000;
const PRIMITIVES = { string: "string", number: "number", integer: "number", boolean: "boolean", null: "null" };

export function declarations(tools: readonly Tool[]): string {
  const methods = tools.map(({ name, description, parameters, returns = "string" }) => {
    const input = `input${listOf(parameters.required).length > 0 ? "" : "?"}: ${typeOf(parameters, "  ")}`;
    return `${comment(description, "  ")}  ${key(name)}(${input}): Promise<${returns}>;`;
  });
  return `declare class ToolCallError extends Error {}\ndeclare const tools: {\n${methods.join("\n")}\n};`;
}

/** The type that a JSON Schema describes. What TypeScript cannot say becomes `unknown`. */
export function typeOf(root: unknown, margin = ""): string {
  let count = 0;

  function write(value: unknown, indent: string, within: unknown[]): string {
    if (within.length > MAX_DEPTH || within.includes(value) || ++count > MAX_TYPES) return "unknown";
    const schema = object(value);
    const inner = (child: unknown, deeper = indent): string => write(child, deeper, [...within, value]);
    const joined = (types: string[], sign: string): string => {
      const distinct = [...new Set(types)];
      return distinct.length > 1 ? `(${distinct.join(` ${sign} `)})` : (distinct[0] ?? "unknown");
    };
    const all = (children: unknown): string[] => listOf(children).map((child) => inner(child));

    if (typeof schema.$ref === "string") {
      const path = schema.$ref.split("/").slice(1);
      return schema.$ref.startsWith("#") ? inner(path.reduce((at, name) => object(at)[name], root)) : "unknown";
    }
    const literals = "const" in schema ? [schema.const] : listOf(schema.enum);
    if (literals.length > 0) return joined(literals.map(literal), "|");
    if (!schema.properties && (schema.anyOf ?? schema.oneOf)) return joined(all(schema.anyOf ?? schema.oneOf), "|");
    if (!schema.properties && schema.allOf) return joined(all(schema.allOf), "&");
    if (Array.isArray(schema.type)) return joined(all(schema.type.map((type) => ({ ...schema, type }))), "|");
    if (schema.type === "array") return `${inner(schema.items)}[]`;
    if ((schema.type ?? (schema.properties && "object")) !== "object")
      return lookUp(PRIMITIVES, schema.type) ?? "unknown";

    const fields = Object.entries(object(schema.properties)).map(([name, field]) => {
      const { description, default: fallback } = object(field);
      const notes = [description, fallback === undefined ? "" : `Default: ${JSON.stringify(fallback)}.`];
      const note = comment(notes.filter((it) => it && typeof it === "string").join(" "), `${indent}  `);
      const mark = listOf(schema.required).includes(name) ? "" : "?";
      return `${note}${indent}  ${key(name)}${mark}: ${inner(field, `${indent}  `)};\n`;
    });
    if (fields.length > 0) return `{\n${fields.join("")}${indent}}`;
    return schema.properties ? "{}" : `Record<string, ${inner(schema.additionalProperties)}>`;
  }
  return write(root, margin, []);
}

function comment(text: string, indent: string): string {
  return text.trim() ? `${indent}/** ${text.trim().replaceAll("*/", "*\\/").replaceAll("\n", `\n${indent}`)} */\n` : "";
}

/** Unquoted, `new` would declare a constructor. */
function key(name: string): string {
  return /^(?!new$)[A-Za-z_$][\w$]*$/.test(name) ? name : JSON.stringify(name);
}

function literal(value: unknown): string {
  return typeof value === "object" && value !== null ? "unknown" : JSON.stringify(value);
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
