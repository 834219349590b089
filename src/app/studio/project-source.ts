import { existsSync } from "node:fs";
import { join } from "node:path";
import { DatabaseStore } from "../../adapters/project-store/database.ts";
import { scanFolder } from "../../adapters/project-store/scan.ts";
import { undoUnfinished } from "../../adapters/project-store/write.ts";
import { openStores } from "../../adapters/sql-journal/index.ts";
import { isWorkflowPath } from "../../compile/library.ts";
import { explain, SquallError } from "../../model/errors.ts";
import { formatFew } from "../../model/suggest.ts";
import { formatCount } from "../../model/units.ts";
import { holdsDefinitions, stateFolder } from "../project/folder.ts";
import { Project } from "../project/project.ts";
import { recordOrigins } from "../remotes/origins.ts";
import { JOURNAL_FILE, type StateOptions } from "../state/state.ts";
import type { Studio } from "./studio.ts";

export interface ProjectSourceOptions extends StateOptions {
  /** With a `database`, the files are kept there too, and not in `root`. There are none until the first refresh. */
  readonly projectInDatabase?: boolean;
}

export function projectOf(
  { stores, vault, clock }: Pick<Studio, "stores" | "vault" | "clock">,
  options: ProjectSourceOptions,
): Project {
  if (!options.database || !options.projectInDatabase) return new Project(options.root);
  const store = new DatabaseStore({
    revisions: stores.projects,
    vault,
    clock,
    cacheFolder: join(stateFolder(options.root), "cache"),
    // A run has its workflows from the journal, so a save in the studio needs no new checkout.
    isCode: (path) => !isWorkflowPath(path),
  });
  return new Project(options.root, store);
}

/** For a server, as it starts. The first to start in a project's folder gives an empty database that project. */
export async function openProject(studio: Studio): Promise<void> {
  const { store, root } = studio.project;
  await store.refresh();
  if (store instanceof DatabaseStore) {
    if (holdsDefinitions(root) && !(await publishFirst(studio, store))) await tellIfDifferent(studio);
    if (store.tree.number === 0)
      return studio.notice("The database has no project yet. Publish one with squall push.");
  } else if (undoUnfinished(root)) {
    studio.notice("A change of the project's files had stopped half way, and has been undone.", {
      level: "warn",
    });
  }
  if (studio.options.environment) studio.workspace();
}

async function publishFirst(studio: Studio, store: DatabaseStore): Promise<boolean> {
  const { tree } = store;
  if (tree.number > 0) return false;
  const { root } = studio.project;
  const { contents, leftOut } = await scanFolder(root);
  const files = [...contents].map(([path, after]) => ({ path, after }));
  if (!(await store.commit(tree, files))) return false;
  await recordOrigins(studio, files, { source: "start" }, studio.workflows());
  studio.notice(`Published ${formatCount(files.length, "file")} of ${root} as revision 1 of the project.`);
  if (leftOut.length > 0)
    studio.notice(`Left out, as by a push: ${formatFew(leftOut.map(({ path }) => path))}.`);
  if (await hasOwnHistory(studio)) {
    studio.notice(
      `The history in ${root} has not been moved, so here schedules are off and kept values start afresh. To bring it, stop this server and run "squall state move --to postgres" with an empty database.`,
      { level: "warn" },
    );
  }
  return true;
}

/** Whether the folder has runs in a SQLite journal. One whose state has moved refuses to open. */
async function hasOwnHistory({ project: { root }, clock }: Studio): Promise<boolean> {
  const file = join(stateFolder(root), JOURNAL_FILE);
  if (!existsSync(file)) return false;
  try {
    const { journal } = openStores(file, clock);
    return (await journal.listRuns({ limit: 1 }).finally(() => journal.close())).length > 0;
  } catch (error) {
    if (error instanceof SquallError) return false;
    throw error;
  }
}

async function tellIfDifferent(studio: Studio): Promise<void> {
  const { root, store } = studio.project;
  const warn = (how: string): void =>
    studio.notice(`The project comes from the database, and not from ${root}. ${how}`, { level: "warn" });
  try {
    const [{ contents: own }, stored] = await Promise.all([scanFolder(root), store.tree.contents()]);
    const paths = [...new Set([...own.keys(), ...stored.keys()])].sort().filter((path) => {
      const bytes = stored.get(path);
      return !(bytes && own.get(path)?.equals(bytes));
    });
    if (paths.length === 0) return;
    warn(
      `That folder differs in ${formatFew(paths)}. Use squall push or squall pull to bring them together.`,
    );
  } catch (error) {
    if (!(error instanceof SquallError)) throw error;
    warn(`That folder cannot be compared with it. ${explain(error)}`);
  }
}
