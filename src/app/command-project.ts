import { systemClock } from "../adapters/system-clock.ts";
import { Project } from "./project.ts";
import { holdsDefinitions } from "./project-folder.ts";
import { placeOf, type StateOptions, vaultOf } from "./state.ts";

/** A command works on its folder's files. The folder of a server or a worker has none, and takes the database's. */
export async function projectForCommand(
  options: StateOptions,
): Promise<{ project: Project; close?: () => Promise<void> }> {
  if (!options.database || holdsDefinitions(options.root)) return { project: new Project(options.root) };
  const [{ openStores }, { projectOf }] = await Promise.all([
    import("../adapters/sql-journal/index.ts"),
    import("./studio/project-source.ts"),
  ]);
  const stores = openStores(placeOf(options), systemClock);
  const close = (): Promise<void> => stores.journal.close();
  const parts = { stores, vault: vaultOf(options), clock: systemClock };
  const project = projectOf(parts, { ...options, projectInDatabase: true });
  try {
    await project.refresh();
  } catch (error) {
    await close();
    throw error;
  }
  return { project, close };
}
