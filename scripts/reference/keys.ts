import {
  componentJsonSchema,
  settingsJsonSchema,
  workflowJsonSchema,
} from "../../src/compile/json-schema.ts";
import { fieldTable, type Schema } from "./fields.ts";
import { codes, page, paragraphs, words } from "./markdown.ts";

const INTRODUCTION = `In a key, \`NAME\` is a name that you pick, and \`[]\` an item of a list. Durations are written \`500ms\`, \`30s\`, \`5m\`, \`2h\` or
\`7d\`. [Functions](functions.md) has the keys under a task's \`args\`.`;

const workflow: Schema = workflowJsonSchema();
const settings: Schema = settingsJsonSchema();
const { parameters, triggers, tests } = workflow.properties ?? {};

const SECTIONS = [
  ["A workflow", "A file in `workflows/` or `dags/`. See [Workflows](workflows.md).", workflow],
  [
    "A task",
    "Under `tasks` or `on_failure`, by a name that is unique in the workflow.",
    workflow.definitions?.task,
  ],
  ["A parameter", "Under `parameters`. See [Parameters](parameters.md).", parameters?.additionalProperties],
  ["A trigger", "Under `triggers`. See [Triggers](triggers.md).", triggers?.additionalProperties],
  ["A test", "An item of the list `tests`. See [Testing](testing.md).", tests?.items],
  ["A test of arguments", "Under `tests`, by a task's name.", tests?.additionalProperties],
  ["A component", "A file in `components/`. See [Python](python.md#components).", componentJsonSchema()],
  ["squall.yml", "See [Projects](projects.md).", settings],
  ["An environment", "Under `environments`.", settings.properties?.environments?.additionalProperties],
] as [title: string, place: string, mapping: Schema][];

export function keysPage(): string {
  const described = SECTIONS.map(([, , mapping]) => mapping);
  const sections = SECTIONS.map(([title, place, mapping]) =>
    paragraphs(`## ${title}`, words(place, ruleOf(mapping)), fieldTable("Key", mapping, described)),
  );
  return page("Keys of the files", "the specs that the files are checked against", INTRODUCTION, ...sections);
}

const ruleOf = ({ oneOf }: Schema): string | undefined =>
  oneOf && `Give one of ${codes(oneOf.flatMap(({ required = [] }) => required))}.`;
