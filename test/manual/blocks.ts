import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { parseScript } from "../../src/googlesql/parse/index.ts";
import { scriptFaults } from "./commands.ts";
import { patched } from "./pages.ts";
import { yamlFaults } from "./yaml.ts";

const isOfRepository = (file) => /^(src|test)\//.test(file);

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
  // Whether these hold shows when the page is followed.
  ts: ({ file }) => (file ? [] : ["Name its file in its first line."]),
  diagram: () => [],
  diff({ file, text }, files) {
    // A page about this repository is followed only in a long trial.
    if (isOfRepository(file) && !files[file]) patched(readFileSync(file, "utf8"), text);
  },
};

export function blockFaults({ blocks }) {
  const files = {};
  return blocks.flatMap((block, index) => {
    const { place, language, file, text } = block;
    try {
      if (!Object.hasOwn(CHECKS, language))
        throw new Error(`No check is known for a block in "${language}".`);
      const faults = CHECKS[language](block, files, blocks[index - 1]) ?? [];
      if (file && language !== "diff") files[file] = text;
      return faults.map((fault) => `${place}: ${fault}`);
    } catch (error) {
      return `${place}: ${error.message}`;
    }
  });
}
