import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { extname } from "node:path";
import { parseScript } from "../../src/googlesql/parse/index.ts";
import { scriptFaults } from "./commands.ts";
import { textAfter } from "./pages.ts";
import { yamlFaults } from "./yaml.ts";

function python(code, input) {
  execFileSync("python3", ["-c", `import sys\n${code}`], { input, stdio: "pipe" });
}

/** How a block is checked short of running it. Each gives its faults, or throws one. */
const CHECKS = {
  sh: ({ text }) => scriptFaults(text),
  ini: ({ text }) => scriptFaults(/^ExecStart=(.*)/m.exec(text)[1]),
  yaml: yamlFaults,
  sql: ({ text, isRun }) => void (isRun && parseScript(text)),
  python: ({ text }) => python("compile(sys.stdin.read(), 'shown', 'exec')", text),
  jinja: ({ text }) => python("import jinja2\njinja2.Environment().parse(sys.stdin.read())", text),
  text: (_, __, before) =>
    before?.language === "sh" ? [] : ["Output must follow the commands that print it."],
  // It is compiled when its page is followed.
  ts: ({ file }) => (file ? [] : ["Name its file in its first line."]),
  diagram: () => [],
};

export function blockFaults({ blocks }) {
  const files = {};
  return blocks.flatMap((block, index) => {
    const { place, file } = block;
    try {
      // A file that the page has not shown is one of this repository's.
      const text = textAfter(block, () => files[file] ?? readFileSync(file, "utf8"));
      const language =
        block.language === "diff" ? extname(file).slice(1).replace("yml", "yaml") : block.language;
      if (!Object.hasOwn(CHECKS, language))
        throw new Error(`No check is known for a block in "${language}".`);
      if (file) files[file] = text;
      const faults = CHECKS[language]({ ...block, text }, files, blocks[index - 1]) ?? [];
      return faults.map((fault) => `${place}: ${fault}`);
    } catch (error) {
      return `${place}: ${error.message}`;
    }
  });
}
