import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { SQUALL } from "../support/cli.ts";
import { writeFiles } from "../support/project.ts";
import { textAfter } from "./pages.ts";

const PRELUDE = readFileSync(new URL("shell.sh", import.meta.url), "utf8");

/**
 * Does what a page says, block by block, starting in `folder`, and throws at the first that goes otherwise.
 * `session` is an empty folder for the shell's state, and `state` is shell code that it begins with.
 */
export async function follow({ blocks }, { folder, session, state = "", program = SQUALL }) {
  writeFiles(session, { state, folder, servers: "" });
  const noted = (name) => readFileSync(join(session, name), "utf8").trim();
  const outside = Object.entries(process.env).filter(([name]) => !/^(SQUALL|TYPHOON)_/.test(name));
  const env = { ...Object.fromEntries(outside), SESSION: session, NODE: process.execPath, PROGRAM: program };
  /** By the last block of commands; null if that was not run. */
  let printed = null;

  async function act(block) {
    const { language, file, text, isRun } = block;
    const cwd = noted("folder");
    if (language === "sh") {
      printed = isRun ? await bash(PRELUDE + withCommentsActed(text), { cwd, env }) : null;
    } else if (language === "text") {
      if (printed !== null && !fits(printed, text)) throw new Error(`The commands printed:\n${printed}`);
    } else if (file) {
      writeFiles(cwd, { [file]: textAfter(block, () => readFileSync(join(cwd, file), "utf8")) });
    }
  }

  try {
    for (const block of blocks) {
      await act(block).catch((error) => Promise.reject(new Error(`${block.place}: ${error.message}`)));
    }
  } finally {
    await bash(`for id in ${noted("servers").replaceAll("\n", " ")}; do kill -KILL $id || true; done`);
  }
}

async function bash(script, options) {
  const running = promisify(execFile)("bash", ["-c", script], options);
  running.child.stdin.end();
  const { stdout } = await running.catch((error) => {
    throw new Error(`A command exited with ${error.code}:\n${error.stdout}${error.stderr}`);
  });
  return stdout;
}

/** Two comments tell the reader what to expect, and so tell the test. */
const withCommentsActed = (script) =>
  script
    .replace(/^(.*\S) +# asks for a password$/gm, "$1 <<< 'a password for the manual'")
    .replace(/^(.*\S) +# exits with (\d)$/gm, "status=0; $1 || status=$?; test $status = $2");

/** Without what differs from run to run: IDs, durations, the padding that follows from them, and news of slow tasks. */
const steady = (text) =>
  text
    .replace(/^running .*\n/gm, "")
    .replace(/\b[0-9a-f]{16}\b/g, "ID")
    .replace(/\b(\d+ min )?\d+(\.\d)? m?s\b/g, "DURATION")
    .replace(/ +/g, " ")
    .replace(/ $/gm, "")
    .trim();

/** In what is shown, `...` stands for any text in its line, or alone in its line for any lines. */
function fits(printed, shown) {
  const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const lines = steady(shown)
    .split("\n")
    .map((line) => (line.trim() === "..." ? "(?:.*\n)*?" : `${line.split("...").map(literal).join(".*")}\n`));
  return new RegExp(`^${lines.join("")}$`).test(`${steady(printed)}\n`);
}
