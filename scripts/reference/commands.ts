import { type Argument, type Command, Help, type Option } from "commander";
import { buildProgram } from "../../src/cli/program.ts";
import { code, page, paragraphs, table, words } from "./markdown.ts";

const INTRODUCTION = `\`squall COMMAND --help\` prints the same, and \`typhoon\` is another name for \`squall\`. Results go to standard output
and progress to standard error. The exit status is 0 for success, 1 for a failed run or check, and 2 for a wrong call.
These options go with any command:`;

const help = new Help();

export function commandsPage(): string {
  const program = buildProgram();
  const options = table(["Option", "Meaning"], optionsOf(program).map(optionRow));
  const commands = commandsOf(program);
  const groups = [...new Set(commands.map((command) => command.helpGroup()))].map((group) =>
    paragraphs(
      `## ${group.replace(/:$/, "")}`,
      ...commands.filter((command) => command.helpGroup() === group).map(section),
    ),
  );
  return page("Commands", "the command tree", INTRODUCTION, options, ...groups);
}

// Commander's lists end with help entries of its own, which the program never declared.
const commandsOf = (parent: Command): Command[] =>
  help.visibleCommands(parent).filter((command) => parent.commands.includes(command));

const optionsOf = (command: Command): Option[] => command.options.filter(({ hidden }) => !hidden);

const leavesOf = (command: Command): Command[] =>
  command.commands.length > 0 ? commandsOf(command).flatMap(leavesOf) : [command];

const nameOf = (command: Command): string =>
  words(command.parent ? nameOf(command.parent) : undefined, command.name());

const prose = (text: string): string => text.replace(/[*$<]/g, "\\$&");

const sentence = (text: string): string => `${prose(text).replace(/^./, (first) => first.toUpperCase())}.`;

function section(command: Command): string {
  const isGroup = command.commands.length > 0;
  return paragraphs(
    `### ${command.name()}`,
    isGroup && sentence(command.description()),
    table(["Command", "Meaning"], leavesOf(command).flatMap(rows)),
  );
}

function rows(command: Command): string[][] {
  const { registeredArguments: operands } = command;
  const aliases = command.aliases().map((alias) => `Also called ${code(alias)}.`);
  const details = [
    ...operands.map((each) => [code(placeholder(each)), prose(help.argumentDescription(each))]),
    ...optionsOf(command).map(optionRow),
  ];
  const usage = operands.map((each) => (each.required ? placeholder(each) : `[${placeholder(each)}]`));
  return [
    [`**${code(words(nameOf(command), ...usage))}**`, words(sentence(command.description()), ...aliases)],
    ...details.filter(([, meaning]) => meaning).map(([name, meaning = ""]) => [`&emsp;${name}`, meaning]),
  ];
}

const placeholder = (operand: Argument): string =>
  `${operand.name().toUpperCase()}${operand.variadic ? "..." : ""}`;

const optionRow = (option: Option): string[] => [
  code(option.flags),
  words(prose(help.optionDescription(option)), option.mandatory && "(required)"),
];
