import type { Library } from "../../compile/library.ts";
import type { Environment } from "../../model/environment.ts";
import type { Pass } from "../access/pass.ts";
import { environmentFor, isSecret } from "../access/secrets.ts";
import type { Workspace } from "../workspace.ts";

/** What the caller may be shown. */
export interface Sight {
  readonly environment: Environment;
  /** A child that fails this is not followed, and no kept value of it is read. */
  mayView(workflow: string): boolean;
  /** Whether what is stored under this name stays hidden, whatever type a workflow gives it. */
  isSecret(parameter: string): boolean;
}

/** For someone who has the project's files. */
export const fullSight = ({ environment }: Workspace, library: Library): Sight => ({
  environment,
  mayView: () => true,
  isSecret: (name) => library.all().some(({ plan }) => plan?.parameters.get(name)?.type === "secret"),
});

export const sightOf = (pass: Pass, workspace: Workspace): Sight => ({
  environment: environmentFor(pass, workspace),
  mayView: pass.mayView,
  isSecret: (name) => isSecret(workspace.project, pass.rules, workspace.environment.name, name),
});
