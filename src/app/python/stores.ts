import { fromJson } from "../../adapters/typhoon/py-values.ts";
import type { PyValue } from "../../model/pyyaml-scalars.ts";
import type { Json } from "../../model/value.ts";
import type { Reach } from "../../ports/connections.ts";
import type { Project } from "../project/project.ts";
import { connectionShelf, type StoredConnection, secretsOf } from "../settings/connections.ts";
import { type StoredVariable, variableOverrides, variableShelf } from "../settings/variables.ts";
import { readTyphoonConfig } from "../typhoon/config.ts";
import type { Workspace } from "../workspace.ts";

export interface RunStores {
  /** For Python's `typhoon.core.store.load`. */
  readonly payload: Json;
  /** To be masked in all that the run shows or records. */
  readonly secrets: string[];
}

/** The variables and connections as a run sees them. */
export async function readStores(workspace: Workspace, reach?: Reach): Promise<RunStores> {
  const variables = await variableShelf(workspace).list();
  const connections = (await connectionShelf(workspace).list()).filter(({ id }) => !reach?.refusalOf(id));
  const overrides = [...variableOverrides()].map(
    ([id, contents]) => [id, { type: "string", contents }] as const,
  );
  return runStores(
    workspace.project,
    [...variables.map(({ id, updatedAt, ...variable }) => [id, variable] as const), ...overrides],
    connections.map(({ id, updatedAt, ...fields }) => [id, fields]),
  );
}

type ById<T> = readonly (readonly [id: string, item: T])[];

/** Of two with one ID, the later counts. */
export function runStores(
  project: Project,
  variables: ById<StoredVariable>,
  connections: ById<StoredConnection>,
): RunStores {
  const payload = {
    projectName: readTyphoonConfig(project).projectName,
    variables: Object.fromEntries(variables.map(([id, variable]) => [id, { ...variable } as Json])),
    connections: Object.fromEntries(connections.map(([id, fields]) => [id, forPython(fields)])),
  };
  return { payload, secrets: connections.flatMap(([, fields]) => secretsOf(fields)) };
}

function forPython({ extra = null, ...fields }: StoredConnection): PyValue {
  return {
    dict: [
      ...Object.entries(fields).map(([name, value]) => [name, fromJson(value)] as const),
      ["extra", extra],
    ],
  };
}
