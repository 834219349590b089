import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Preview } from "../../adapters/duckdb/preview.ts";
import { partOf } from "../../adapters/duckdb/store/paging.ts";
import { countRows } from "../../adapters/duckdb/store/sizes.ts";
import { openFolderStore } from "../../adapters/folders/index.ts";
import type { StorageUri } from "../../model/storage-uri.ts";
import { formatDatasetName, type TableName } from "../../model/table-name.ts";
import type { ObjectStore } from "../../ports/object-store.ts";
import { type TableInfo, WarehouseError } from "../../ports/warehouse.ts";
import { objectsAt } from "../../tasks/storage/objects.ts";
import { type DataServices, openDataServices } from "../data-services.ts";
import { STATE_FOLDER } from "../project-folder.ts";
import { LOCAL_DATA } from "../state.ts";
import type { Workspace } from "../workspace.ts";
import { type SavedSchema, SchemaFiles } from "./schema-files.ts";
import { NOT_PULLED, type Relation, type World } from "./world.ts";

/**
 * `offline` uses no network, and reads no table's rows. `live` also asks BigQuery what it tells for free. `plan`
 * also reads the rows of local tables, and takes no table from `schemas/`.
 */
export type Reach = "offline" | "live" | "plan";

/** For one query, and for all that a rehearsal works out. */
const LONGEST_QUERY_MS = 3000;
const LONGEST_IN_ALL_MS = 20_000;

export const hasState = ({ project }: Workspace, file = ""): boolean =>
  existsSync(join(project.root, STATE_FOLDER, file));

/** Gives `work` a view of the environment that changes nothing in it. */
export async function inWorld<T>(
  workspace: Workspace,
  reach: Reach,
  work: (world: World) => Promise<T>,
): Promise<T> {
  const { bigquery } = workspace.environment;
  const data = once(() => dataOf(workspace));
  let opened: Promise<Preview> | undefined;
  const preview = (): Promise<Preview> => {
    opened ??= bigquery
      ? emptyPreview(workspace)
      : data().then(({ preview }) => preview?.() ?? emptyPreview(workspace));
    return opened;
  };
  const evaluate = evaluator(preview);
  const saved = new SchemaFiles(workspace.project.files);
  const tables = !bigquery
    ? localWorld(preview, data, reach)
    : reach === "offline"
      ? NOTHING_KNOWN
      : cloudWorld(data);
  const world = { ...tables, isLocal: !bigquery, evaluate };
  try {
    return await work(
      reach === "offline" || (reach === "live" && !bigquery) ? withSavedSchemas(world, saved) : world,
    );
  } finally {
    await opened?.then(
      (open) => open.close(),
      () => {},
    );
  }
}

type Tables = Omit<World, "isLocal" | "evaluate">;

function once<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => (made ??= make());
}

/** Opening them through the workspace would give a fresh project a state folder. */
function dataOf(workspace: Workspace): Promise<DataServices> {
  const { environment, names, project } = workspace;
  const directory = join(project.root, STATE_FOLDER, LOCAL_DATA, environment.name);
  return hasState(workspace) ? workspace.data() : openDataServices({ environment, names, directory });
}

async function emptyPreview({ project, names }: Workspace): Promise<Preview> {
  const { Preview } = await import("../../adapters/duckdb/preview.ts");
  const directory = join(project.root, STATE_FOLDER);
  return Preview.inMemory({
    directory,
    defaultProject: names.project,
    objectStore: openFolderStore({ directory }),
  });
}

function evaluator(preview: () => Promise<Preview>): World["evaluate"] {
  let leftMs = LONGEST_IN_ALL_MS;
  return async (rows, limit) => {
    if (leftMs <= 0) return undefined;
    const open = await preview();
    const start = performance.now();
    return open.read(rows, limit, LONGEST_QUERY_MS).finally(() => {
      leftMs -= performance.now() - start;
    });
  };
}

const NOTHING_KNOWN: Tables = {
  relation: async (name) => ({ name, exists: undefined, why: NOT_PULLED }),
  relationsStartingWith: async () => undefined,
};

function withSavedSchemas(world: World, saved: SchemaFiles): World {
  const relationOf = (name: TableName, schema: SavedSchema): Relation => ({
    ...schema,
    name,
    exists: undefined,
  });
  return {
    ...world,
    async relation(name) {
      const found = await world.relation(name);
      const schema = found.exists ? undefined : saved.find(name);
      return schema ? relationOf(name, schema) : found;
    },
    async relationsStartingWith(prefix) {
      const found = await world.relationsStartingWith(prefix);
      const schema = found?.length ? undefined : saved.findSeries(prefix);
      return schema ? [relationOf({ ...prefix, table: `${prefix.table}*` }, schema)] : found;
    },
  };
}

function localWorld(
  preview: () => Promise<Preview>,
  data: () => Promise<DataServices>,
  reach: Reach,
): Tables {
  const relation = async (name: TableName): Promise<Relation> => {
    const { entry, isGlimpsed } = (await (await preview()).relation(name)) ?? {};
    if (!entry) return { name, exists: false };
    if (entry.kind === "view")
      return { name, exists: true, isView: true, definition: { columns: entry.columns }, view: entry };
    const table = { name, exists: true, definition: entry.definition };
    if (isGlimpsed)
      return { ...table, doubt: { about: "types", why: "whose file is too large to read before a run" } };
    const rowCount = countRows(partOf(entry, name.partition).sizes);
    return { ...table, rowCount, rows: reach === "plan" ? entry.storage : undefined };
  };
  return {
    relation,
    async relationsStartingWith(prefix) {
      const found: Relation[] = [];
      for (const name of (await preview()).tablesIn(prefix)) {
        if (name.table.startsWith(prefix.table)) found.push(await relation(name));
      }
      return found;
    },
    routine: async (name) => (await preview()).routine(name),
    tableNamesIn: async (dataset) => (await preview()).tablesIn(dataset).map(({ table }) => table),
    hasDataset: async (name) => (await preview()).hasDataset(name),
    filesAt: async (uri, limit) => firstFiles((await data()).objectStore, uri, limit),
    columnsOfFile: async (uri, options) => (await preview()).columnsOfFile({ uri }, options),
    bytesOf: async (reads) => (await preview()).bytesOf(reads),
  };
}

function cloudWorld(data: () => Promise<DataServices>): Tables {
  const listings = new Map<string, Promise<string[] | undefined>>();
  /** Nothing where the dataset is missing. */
  const list = (dataset: Omit<TableName, "table">): Promise<string[] | undefined> => {
    const key = formatDatasetName(dataset);
    const listing =
      listings.get(key) ??
      data()
        .then(({ warehouse }) => warehouse.listTables(dataset))
        .then((tables) => tables.map(({ name }) => name.table).sort(), ifNotFound);
    listings.set(key, listing);
    return listing;
  };
  const relation = async (name: TableName): Promise<Relation> => {
    const info = await (await data()).warehouse.describeTable(name);
    return info
      ? { ...schemaFrom(info), name, exists: true, rowCount: info.rowCount }
      : { name, exists: false };
  };
  return {
    relation,
    async relationsStartingWith(prefix) {
      const names = ((await list(prefix)) ?? []).filter((table) => table.startsWith(prefix.table));
      const [newest, ...older] = names.reverse().map((table) => ({ ...prefix, table }));
      return newest ? [await relation(newest), ...older.map((name) => ({ name, exists: true }))] : [];
    },
    tableNamesIn: async (dataset) => (await list(dataset).catch(() => undefined)) ?? [],
    hasDataset: async (name) => (await list(name)) !== undefined,
    async filesAt(uri, limit) {
      const { objectStore } = await data();
      const found = await firstFiles(objectStore, uri, limit);
      // Only a listing tells a missing bucket from a missing object.
      if (found.length === 0) for await (const _ of objectStore.list(uri)) break;
      return found;
    },
    dryRun: async (query) => (await data()).warehouse.validate(query),
  };
}

const ifNotFound = (error: unknown): Promise<undefined> | undefined =>
  error instanceof WarehouseError && error.fault.reason === "notFound" ? undefined : Promise.reject(error);

const schemaFrom = ({ kind, schema, partitionBy, clusterBy }: TableInfo): SavedSchema => ({
  isView: kind === "view",
  definition: { columns: schema, partitioning: partitionBy && { kind: "time", ...partitionBy }, clusterBy },
});

async function firstFiles(store: ObjectStore, uri: StorageUri, limit: number): Promise<StorageUri[]> {
  const found: StorageUri[] = [];
  for await (const object of objectsAt(store, uri)) if (found.push(object.uri) >= limit) break;
  return found;
}
