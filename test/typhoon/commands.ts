import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { Workspace } from "../../src/app/workspace.ts";
import { squall } from "../support/cli.ts";
import { makeProject } from "../support/project.ts";
import { scratchFolder } from "../support/scratch.ts";
import { PYTHON } from "./python.ts";

/** Variables under which `python3` is the one that has the tests' packages. */
function withTestPython() {
  const folder = scratchFolder();
  symlinkSync(PYTHON, join(folder, "python3"));
  return { PATH: `${folder}:${process.env.PATH}`, VIRTUAL_ENV: "" };
}

/** Runs commands in a folder. One is a list of arguments, or text to split at its spaces. */
export function commandsIn(root) {
  const python = withTestPython();
  const run = (command, { input, env } = {}) =>
    squall(root, Array.isArray(command) ? command : command.split(" "), {
      input,
      env: { ...python, ...env },
    });
  const output = async (command, options) => {
    const { status, stdout, stderr } = await run(command, options);
    expect(status, stderr).toBe(0);
    return stdout;
  };
  return {
    root,
    run,
    output,
    /** Sets things up without the cost of a process. */
    async prepare(work) {
      const workspace = new Workspace({ root });
      await work(workspace).finally(() => workspace.close());
    },
    json: async (command, options) => JSON.parse(await output(`${command} --json`, options)),
  };
}

export const projectWith = (files = {}) => commandsIn(makeProject(files));

/** A workflow named `show`, which prints each of these expressions. */
export const showing = (expressions) => ({
  "dags/show.yml": [
    "name: show\ntasks:\n  show:\n    function: typhoon.debug.echo\n    args:",
    ...Object.entries(expressions).map(([name, code]) => `      ${name}: !Py ${JSON.stringify(code)}`),
  ].join("\n"),
});

export const SHOW = "dag run --dag-name show";
export const TWO_ENVIRONMENTS = { "squall.yml": "environments:\n  local: {}\n  staging: {}\n" };
