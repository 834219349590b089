import { code, codes, table, words } from "./markdown.ts";

/** The part of JSON Schema that says which keys a mapping has. */
export interface Schema {
  readonly title?: string;
  readonly description?: string;
  readonly default?: unknown;
  readonly enum?: readonly string[];
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly required?: readonly string[];
  readonly additionalProperties?: Schema | boolean;
  readonly items?: Schema;
  readonly anyOf?: readonly Schema[];
  readonly oneOf?: readonly Schema[];
  readonly definitions?: { readonly task: Schema };
}

/** A row for each key at any depth, except inside the mappings that are described `elsewhere`. */
export function fieldTable(title: string, mapping: Schema, elsewhere: readonly Schema[] = []): string {
  const firstPaths = new Map<string, string>();

  function rows({ properties = {}, required = [] }: Schema, prefix: string): string[][] {
    const fields = Object.entries(properties);
    const bare = fields.filter(([, field]) => !meaningOf(field)).map(([key]) => key);
    const described = fields
      .filter(([key]) => !bare.includes(key))
      .flatMap(([key, field]) => [
        [code(prefix + key), required.includes(key) ? "required" : defaultOf(field), meaningOf(field)],
        ...mappingsIn(field, prefix + key).flatMap(([inner, path]) => innerRows(inner, path)),
      ]);
    return bare.length > 0 ? [...described, [code(`${prefix}*`), "", `Also ${codes(bare)}.`]] : described;
  }

  function innerRows(inner: Schema, path: string): string[][] {
    if (elsewhere.includes(inner)) return [];
    const shape = JSON.stringify(inner.properties);
    const twin = firstPaths.get(shape);
    // A field that takes one item or a list of them.
    if (twin === `${path}[]`) return [];
    if (twin) return [[code(path), "", `Has the same keys as ${code(twin)}.`]];
    firstPaths.set(shape, path);
    return rows(inner, `${path}.`);
  }

  return table([title, "Default", "Meaning"], rows(mapping, ""));
}

/** The nearest mappings with fixed keys that a value may be or hold, each with the path to it. */
function mappingsIn(schema: Schema | boolean | undefined, path: string): [Schema, string][] {
  if (typeof schema !== "object") return [];
  if (schema.properties) return [[schema, path]];
  return [
    ...(schema.anyOf ?? []).flatMap((option) => mappingsIn(option, path)),
    ...mappingsIn(schema.items, `${path}[]`),
    ...mappingsIn(schema.additionalProperties, `${path}.NAME`),
  ];
}

const defaultOf = (field: Schema): string => (field.default === undefined ? "" : code(`${field.default}`));

function meaningOf(field: Schema): string {
  const choices = field.enum ?? field.anyOf?.find((option) => option.enum)?.enum;
  return words(choices && `${codes(choices)}.`, field.description);
}
