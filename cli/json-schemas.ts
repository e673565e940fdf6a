// JSON Schemas for editors, from the schemas that check the files. The build writes them to dist/schemas/.
import * as z from "zod";
import { PLUGINS } from "../profiles/plugins/index.ts";
import { profileSchema } from "../profiles/schema.ts";
import { gridSchema } from "../runner/grid.ts";
import { FLAGS } from "./flags/grid.ts";

type JsonSchema = z.core.JSONSchema.BaseSchema;

/** It must accept whatever harnessgrid does, or an editor would flag a good file. */
function toJson(schema: z.ZodType): JsonSchema {
  return z.toJSONSchema(schema, {
    target: "draft-7",
    io: "input",
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }) {
      if (!(zodSchema instanceof z.ZodPipe)) return;
      // A keyword may be in any letter case.
      if (zodSchema.out instanceof z.ZodEnum) jsonSchema.examples = zodSchema.out.options;
      if (zodSchema.in instanceof z.ZodTransform && jsonSchema.type === "array") {
        // A list of one needs no brackets.
        const list = { ...jsonSchema };
        for (const key of Object.keys(jsonSchema)) delete jsonSchema[key];
        jsonSchema.anyOf = [list, list.items as JsonSchema, { type: "null" }];
      }
    },
  });
}

export function jsonSchemas(): Record<string, JsonSchema> {
  const [grid, profile] = [toJson(gridSchema), toJson(profileSchema)];
  for (const [key, , , description] of FLAGS) Object.assign(grid.properties?.[key] ?? {}, { description });

  const plugins = Object.entries(PLUGINS).map(([id, { description, config }]) => {
    const { $schema: _, required: __, ...settings } = toJson(config);
    return [id, { description, anyOf: [{ type: "boolean" }, { type: "null" }, settings] }];
  });
  const byId: JsonSchema = { type: "object", properties: Object.fromEntries(plugins) };
  const id: JsonSchema = { type: "string", examples: Object.keys(PLUGINS) };
  Object.assign(profile.properties ?? {}, {
    plugins: { anyOf: [byId, id, { type: "array", items: { anyOf: [id, byId] } }] },
  });
  return { grid: { title: "harnessgrid grid", ...grid }, profile: { title: "harnessgrid profile", ...profile } };
}
