import { z } from "zod";
import { resultsSchema } from "../../dist/report/results-schema.js";
import { isTextValue, suiteSchema } from "../../dist/suite/schema.js";

/** Adds what the reader does before it checks: imports are expanded, and some numbers are taken as text. */
function asWritten(node, keys) {
  if (node.type === "string" && isTextValue(keys))
    return { anyOf: [node, { type: ["number", "boolean"] }], description: node.description };
  const below = (child, ...more) => (typeof child === "object" ? asWritten(child, [...keys, ...more]) : child);
  const { properties, items, additionalProperties, anyOf, oneOf, description, ...rest } = node;
  const plain = {
    ...rest,
    properties:
      properties && Object.fromEntries(Object.entries(properties).map(([key, child]) => [key, below(child, key)])),
    additionalProperties: below(additionalProperties, "*"),
    items: below(items),
    anyOf: (anyOf ?? oneOf)?.map((child) => below(child)),
  };
  if (keys.length === 0) plain.patternProperties = { "^x-": { description: "Holds YAML anchors. It is not read." } };
  const canImport = node.type === "object" || node.type === "array";
  return { description, ...(canImport ? { anyOf: [plain, { $ref: "#/definitions/import" }] } : plain) };
}

/** The JSON Schema that editors use for eval.yaml. */
export function schemaText() {
  const { $schema, ...checked } = z.toJSONSchema(suiteSchema, { target: "draft-7", io: "input" });
  const paths = { anyOf: [{ type: "string" }, { type: "array", items: { type: "string" }, minItems: 1 }] };
  const schema = {
    $schema,
    title: "Pericia suite (eval.yaml)",
    ...asWritten(checked, []),
    definitions: {
      import: {
        type: "object",
        properties: { $import: { description: "A file, folder or glob, from this file's folder.", ...paths } },
        required: ["$import"],
      },
    },
  };
  return `${JSON.stringify(schema, null, 2)}\n`;
}

/** It allows fields that it does not name, so that a later release's file still fits. */
export function resultsSchemaText() {
  return `${JSON.stringify(z.toJSONSchema(resultsSchema, { target: "draft-7", io: "input" }), null, 2)}\n`;
}
