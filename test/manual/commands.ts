import { readdirSync, readFileSync } from "node:fs";
import { Help } from "commander";
import { parse } from "shell-quote";
import manifest from "../../package.json" with { type: "json" };
import { buildProgram } from "../../src/cli/program.ts";
import { readPage } from "./pages.ts";

const PROGRAM = /(^|\/)(squall|typhoon)(\.cjs)?$/;

/** It goes on past a line break inside quotes or after a backslash. */
const LINE = /(?:#.*|'[^']*'|"(?:\\.|[^"\\])*"|\\\n|.)+/g;
const SUBSTITUTION = /\$\(([^()]*)\)/g;

/** The words of each simple command in a script, those inside `$(...)` included. */
function commandsIn(script) {
  const inner = [...script.matchAll(SUBSTITUTION)].map(([, command]) => command);
  const lines = [...(script.replace(SUBSTITUTION, "VALUE").match(LINE) ?? []), ...inner];
  return lines.flatMap((line) => {
    const commands = [[]];
    for (const word of parse(line.replaceAll("\\\n", ""), (name) => name)) {
      if (typeof word === "string" || word.op === "glob") commands.at(-1).push(word.pattern ?? word);
      else commands.push([]);
    }
    return commands.map((words) => words.slice(words.findIndex((word) => !/^\w+=/.test(word))));
  });
}

/** The real command tree, which does nothing once it has parsed its arguments. */
function idleProgram() {
  const idle = (command) => {
    command.exitOverride().configureOutput({ writeOut() {}, writeErr() {} });
    if (command.commands.length === 0) command.action(() => {});
    for (const each of command.commands) idle(each);
    return command;
  };
  return idle(buildProgram());
}

function parseWhole(words) {
  try {
    idleProgram().parse(words, { from: "user" });
  } catch (error) {
    if (error.exitCode !== 0) throw error;
  }
}

/** A command in a sentence may leave out arguments, and stand for them with capitals and brackets. */
function parseMention(words) {
  const help = new Help();
  let command = buildProgram();
  const options = help.visibleOptions(command);
  for (const word of words.map((each) => each.replace(/[[\]]/g, ""))) {
    if (/^--?[a-z]/.test(word)) {
      if (!options.some(({ short, long }) => [short, long].includes(word)))
        throw new Error(`no option ${word}`);
    } else if (command.commands.length > 0 && /^[a-z]/.test(word)) {
      command = command.commands.find((each) => [each.name(), ...each.aliases()].includes(word));
      if (!command) throw new Error(`no command ${word}`);
      options.push(...command.options);
    }
  }
}

function checkContributorsCommand([program, verb, ...rest]) {
  const script = rest.find((word) => !word.startsWith("-"));
  if (program === "npm" && verb === "run" && !Object.hasOwn(manifest.scripts, script))
    throw new Error("package.json has no such script");
  if (program !== "npx" || verb !== "vitest") return;
  const files = readdirSync("test", { recursive: true }).map((path) => `test/${path}`);
  const missing = rest.find(
    (word) => word.startsWith("test/") && !files.some((file) => file.startsWith(word)),
  );
  if (missing) throw new Error(`no test at ${missing}`);
}

function faultsOf(script, parseSquall) {
  return commandsIn(script).flatMap((words) => {
    const start = words[0] === "docker" ? words.indexOf("squall") : 0;
    try {
      if (PROGRAM.test(words[start])) parseSquall(words.slice(start + 1));
      else checkContributorsCommand(words);
      return [];
    } catch (error) {
      return `${words.join(" ")}: ${error.message}`;
    }
  });
}

export const scriptFaults = (script) => faultsOf(script, parseWhole);

const flagsOf = (command) => [
  ...command.options.flatMap(({ short, long }) => [short, long]),
  ...command.commands.flatMap(flagsOf),
];

const FLAGS = [
  "--help",
  ...flagsOf(buildProgram()),
  ...["bench/main.ts", "scripts/conformance.ts"].flatMap((script) =>
    readFileSync(script, "utf8")
      .match(/\w+(?=: \{ type: ")/g)
      .map((name) => `--${name}`),
  ),
];

const ROUTES = readPage("docs/routes.md").spans;

/** Of the commands, lone flags and API routes in a page's sentences and tables. */
export const mentionFaults = ({ spans }) =>
  spans.flatMap((span) => {
    const [flag] = /^--[a-z][\w-]*/.exec(span) ?? [];
    if (flag) return FLAGS.includes(flag) ? [] : `no command has ${flag}`;
    const [route] = /^[A-Z]+ \/api\/[^?\s]*/.exec(span) ?? [];
    if (route) return ROUTES.includes(route) ? [] : `no route ${route}`;
    return /\b(squall|typhoon|npm|npx) /.test(span) ? faultsOf(span, parseMention) : [];
  });
