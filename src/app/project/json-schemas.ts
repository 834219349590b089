import { settingsJsonSchema, workflowJsonSchema } from "../../compile/json-schema.ts";

export const jsonSchemaText = (kind: "workflow" | "project"): string =>
  `${JSON.stringify(kind === "workflow" ? workflowJsonSchema() : settingsJsonSchema(), null, 2)}\n`;
