import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { generatedFiles } from "../../scripts/generated-files.ts";
import { blockFaults } from "./blocks.ts";
import { mentionFaults } from "./commands.ts";
import { brokenLinks, missingPaths } from "./links.ts";
import { PAGES, readPage } from "./pages.ts";

const faultsOf = (page) =>
  [blockFaults, mentionFaults, brokenLinks, missingPaths].flatMap((check) => check(page));

test.each(PAGES)("%s: its blocks compile, its commands parse and its links resolve", (path) => {
  expect(faultsOf(readPage(path))).toEqual([]);
});

test.each(Object.entries(generatedFiles()))("%s is what `npm run generate` writes", (path, text) => {
  expect(readFileSync(path, "utf8")).toBe(text);
});

test("the README leads to every page", () => {
  const { links } = readPage("README.md");
  expect(PAGES.filter((path) => path !== "README.md" && !links.includes(path))).toEqual([]);
});

test("few blocks of commands are left unrun", () => {
  const scripts = PAGES.flatMap((path) => readPage(path).blocks).filter(({ language }) => language === "sh");
  expect(scripts.filter(({ isRun }) => !isRun).length).toBeLessThan(scripts.length / 4);
});

describe("the checks find", () => {
  const block = (language, text) => `\`\`\`${language}\n${text}\n\`\`\``;
  test.each([
    ["[a](nowhere.md)", "nowhere.md"],
    ["[a](runs.md#nowhere)", "#nowhere"],
    ["# Here\n[a](#there)", "#there"],
    ["`src/nowhere.ts`", "src/nowhere.ts"],
    ["`squall runs list`", "no command list"],
    ["| a |\n| - |\n| `squall run NAME [--fast]` |", "no option --fast"],
    ["`--keep-histroy 7d`", "no command has --keep-histroy"],
    ["`GET /api/run/{id}`", "no route"],
    ["`npm run nothing`", "no such script"],
    [block("sh", "cd x && squall run"), "missing required argument"],
    [block("sh", "KEY=$(squall trigger key a b --again)"), "unknown option"],
    [block("sh", "# Needs Docker.\ndocker compose exec server squall runs ls --status late"), "is invalid"],
    [block("ini", "ExecStart=/usr/bin/squall serve --prot 1"), "unknown option"],
    [block("yaml", "catchup: true"), "Unknown key"],
    [block("yaml", "a: { function: bigquery.query, args: { query: x } }"), "Unknown key"],
    [block("yaml", "name: a\ntasks: { b: { function: flow.wait, args: { for: <var_x> } } }"), "var_x"],
    [block("yaml", "environments: { local: { bucket: [a] } }"), "Unknown key"],
    [block("yaml", "shop: { conn_type: http, hots: a }"), "hots"],
    [block("yaml", "# schemas/p/d.yml\norders: { colums: {} }"), "must be a mapping"],
    [
      `${block("yaml", "# squall.yml\nproject: p")}\n${block("yaml", "# squall.yml, continued\nproject: q")}`,
      "twice",
    ],
    [block("sql", "SELECT FROM"), "Syntax error"],
    [block("python", "def broken("), "SyntaxError"],
    [block("diff", "// src/tasks/index.ts\n no such line\n+another"), "0 times"],
    [block("text", "Done."), "must follow"],
    [block("", "squall anything"), "No check is known"],
  ])("%j", (markdown, fault) => {
    expect(faultsOf(readPage("docs/made-up.md", markdown)).join()).toContain(fault);
  });
});
