import { type Token, tokenize } from "../googlesql/tokens.ts";
import { findPaths } from "./sql-paths.ts";
import {
  parseTemplate,
  REFERENCE_BODY,
  type Reference,
  referencesIn,
  type Template,
  toReference,
} from "./template.ts";

/** A stretch of SQL that holds references, and the role that it plays there. */
export type Slot = { readonly template: Template; readonly start: number; readonly end: number } & (
  | { readonly role: "typed" | "table" | "code" }
  | { readonly role: "literal"; readonly prefix: string; readonly quote: string }
  /** No value could be inserted here safely. */
  | { readonly role: "broken"; readonly cause: string }
);

export type SqlTemplate = readonly (string | Slot)[];

const TYPED_REFERENCE = new RegExp(`:${REFERENCE_BODY}`, "y");
const OPEN_ESCAPE = /\\(?:x\w?|u\w{0,3}|U\w{0,7}|[0-7]{0,2})$/;

/** Works out, before any value is known, what each reference stands in: a value can never change that. */
export function parseSqlTemplate(sql: string): SqlTemplate {
  const masked = parseTemplate(sql).map((part) =>
    typeof part === "string" ? part : "_".repeat(part.text.length),
  );
  const tokens = tokenize(masked.join(""));
  const spans = [...tokens.map((token) => tokenSpan(token, sql)), ...pathSpans(tokens, sql)]
    .filter((span): span is Slot => span !== undefined && referencesIn(span.template).length > 0)
    .sort((a, b) => a.start - b.start);

  const parts: (string | Slot)[] = [];
  let end = 0;
  for (const span of spans) {
    if (span.start < end) continue;
    parts.push(sql.slice(end, span.start), span);
    end = span.end;
  }
  return [...parts, sql.slice(end)];
}

export const sqlReferences = (template: SqlTemplate): Reference[] =>
  template.flatMap((part) => (typeof part === "string" ? [] : referencesIn(part.template)));

function tokenSpan({ kind, text, offset: start }: Token, sql: string): Slot | undefined {
  const end = start + text.length;
  if (text === ":") {
    TYPED_REFERENCE.lastIndex = start;
    const match = TYPED_REFERENCE.exec(sql);
    if (!match) return undefined;
    return { role: "typed", template: [toReference(match, start)], start, end: TYPED_REFERENCE.lastIndex };
  }
  if (kind === "unclosed") {
    const cause = "stands in a quote or comment that is never closed";
    return { role: "broken", cause, template: parseTemplate(sql.slice(start, end), start), start, end };
  }
  if (kind !== "string") return undefined;
  const [opener = "", prefix = "", quote = ""] = /^(\w*)('''|"""|'|")/.exec(text) ?? [];
  const template = parseTemplate(sql.slice(start + opener.length, end - quote.length), start + opener.length);
  if (!/r/i.test(prefix) && template.slice(0, -1).some(endsInEscape)) {
    return { role: "broken", cause: "follows a backslash, which would escape it", template, start, end };
  }
  return { role: "literal", prefix, quote, template, start, end };
}

function pathSpans(tokens: readonly Token[], sql: string): Slot[] {
  return findPaths(tokens).map(({ start, end, after }) => {
    const text = sql.slice(start, end);
    const template = parseTemplate(text, start);
    if (text.includes("\\")) {
      return { role: "broken", cause: "stands in a name that holds a backslash", template, start, end };
    }
    return { role: after ? "table" : "code", template, start, end };
  });
}

const endsInEscape = (part: string | Reference): boolean =>
  typeof part === "string" && OPEN_ESCAPE.test(part.replaceAll("\\\\", "__"));
