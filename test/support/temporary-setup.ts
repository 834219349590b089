import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** A process that a test kills cannot clear up, so a run keeps all temporary files in one folder. */
export function setup() {
  const folder = mkdtempSync(join(tmpdir(), "squall-"));
  // The test servers run under accounts of their own.
  chmodSync(folder, 0o1777);
  process.env.TMPDIR = folder;
  return () => rmSync(folder, { recursive: true, force: true });
}
