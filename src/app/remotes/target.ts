import type { ConnectionView } from "../connections.ts";
import type { DagSummary } from "../dags.ts";
import type { ProjectStatus, StoreInfo } from "../status.ts";
import type { NewVariable, Variable } from "../variables.ts";
import type { Workspace } from "../workspace.ts";

/** What Typhoon's verbs work on: an environment of this folder, or of a remote. */
export interface Target {
  listVariables(): Promise<Variable[]>;
  /** Gives a notice if the contents could not be checked. */
  addVariable(variable: NewVariable): Promise<string | undefined>;
  removeVariable(id: string): Promise<void>;
  listConnections(): Promise<ConnectionView[]>;
  /** From this folder's connections.yml. */
  addConnection(id: string, variant?: string): Promise<void>;
  removeConnection(id: string): Promise<void>;
  listDags(): Promise<DagSummary[]>;
  dagDefinition(name: string): Promise<string>;
  storeInfo(): Promise<StoreInfo>;
  status(): Promise<ProjectStatus>;
}

const variables = () => import("../variables.ts");
const connections = () => import("../connections.ts");
const dags = () => import("../dags.ts");
const status = () => import("../status.ts");

export const localTarget = (workspace: Workspace): Target => ({
  listVariables: async () => (await variables()).listVariables(workspace),
  addVariable: async (variable) => (await variables()).addVariable(workspace, variable),
  removeVariable: async (id) => (await variables()).removeVariable(workspace, id),
  listConnections: async () => (await connections()).listConnections(workspace),
  addConnection: async (id, variant) =>
    (await import("../connections-file.ts")).addDefinedConnection(workspace, id, variant),
  removeConnection: async (id) => (await connections()).removeConnection(workspace, id),
  listDags: async () => (await dags()).listDags(workspace.project),
  dagDefinition: async (name) => (await dags()).dagDefinition(workspace.project, name),
  storeInfo: async () => (await status()).storeInfo(workspace),
  status: async () => (await status()).projectStatus(workspace),
});
