import { execFileSync } from "node:child_process";
import { cpSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "vitest";
import { scratchFolder } from "../support/scratch.ts";
import { readPage } from "./pages.ts";
import { follow } from "./reader.ts";

// The copy shares this checkout's packages and starts from its build, so all runs but the install.
const REAL_NPM = 'npm() { [[ $1 == ci ]] || command npm "$@"; }; npx() { command npx "$@"; }';

test.runIf(process.env.SQUALL_LONG)(
  "docs/contributing.md works as it is written",
  { timeout: 600_000 },
  async () => {
    const folder = scratchFolder();
    const tracked = execFileSync("git", ["ls-files"], { encoding: "utf8" }).trim().split("\n");
    for (const path of [...tracked, "dist"]) cpSync(path, join(folder, path), { recursive: true });
    symlinkSync(realpathSync("node_modules"), join(folder, "node_modules"));

    const program = join(folder, "bin/squall.cjs");
    await follow(readPage("docs/contributing.md"), {
      folder,
      session: scratchFolder(),
      state: REAL_NPM,
      program,
    });
  },
);
