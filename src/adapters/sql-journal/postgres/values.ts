import type { CustomTypesConfig } from "pg";

// PostgreSQL's text cannot hold NUL, so it is stored as a pair that starts with a non-character.
const ESCAPE = "\uffff";

export const toStored = (value: unknown): unknown =>
  typeof value === "string" ? value.replaceAll(ESCAPE, `${ESCAPE}1`).replaceAll("\0", `${ESCAPE}0`) : value;

const fromStored = (text: string): string =>
  text.replaceAll(`${ESCAPE}0`, "\0").replaceAll(`${ESCAPE}1`, ESCAPE);

/** Values come back as they do from SQLite, where pg would give counts and sums as strings. */
export function readersOver(types: typeof import("pg").types): CustomTypesConfig {
  const { INT8, NUMERIC, TEXT } = types.builtins;
  const readers: Record<number, (text: string) => unknown> = {
    [INT8]: Number,
    [NUMERIC]: Number,
    [TEXT]: fromStored,
  };
  return { getTypeParser: (id: number) => readers[id] ?? types.getTypeParser(id) } as CustomTypesConfig;
}
