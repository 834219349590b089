import { basename, join } from "node:path";
import pLimit from "p-limit";
import manifest from "../../../package.json" with { type: "json" };
import { openStores, type Stores } from "../../adapters/sql-journal/index.ts";
import { systemClock } from "../../adapters/system-clock.ts";
import type { EnvironmentSettings } from "../../compile/project-settings.ts";
import { Names } from "../../expression/names.ts";
import { DEFAULT_ENVIRONMENT } from "../../model/environment.ts";
import { ProblemsError } from "../../model/errors.ts";
import type { Clock } from "../../ports/clock.ts";
import type { Vault } from "../../ports/vault.ts";
import type { Pass } from "../access/pass.ts";
import { toUseEnvironment } from "../access/policy.ts";
import { stateFolder } from "../project/folder.ts";
import type { Project } from "../project/project.ts";
import { placeOf, vaultOf } from "../state/state.ts";
import { Attendant } from "../unattended/attendant.ts";
import { Troubles } from "../work/troubles.ts";
import { Worker } from "../work/worker.ts";
import { Workspace } from "../workspace.ts";
import { Activity } from "./activity.ts";
import { type ProjectSourceOptions, projectOf } from "./project-source.ts";
import { QueryConsole } from "./query-console.ts";
import type { EnvironmentInfo, ProjectInfo } from "./views/project.ts";
import { WorkflowSet } from "./workflow-set.ts";

export interface StudioOptions extends ProjectSourceOptions {
  /** For calls that name none. */
  readonly environment?: string;
  /** Told what whoever started the server should know. */
  readonly onNotice?: (message: string, facts?: NoticeFacts) => void;
  readonly clock?: Clock;
  /** How many runs its worker may have at work. With 0, it leaves all runs to other workers. */
  readonly concurrency?: number;
}

/** For a structured log. The level is `info` unless given. */
export interface NoticeFacts {
  readonly level?: "info" | "warn" | "error";
  readonly [name: string]: string | undefined;
}

/** A project that stays open, in all of its environments at once. */
export class Studio {
  readonly project: Project;
  readonly stores: Stores;
  readonly vault: Vault;
  readonly clock: Clock;
  readonly troubles = new Troubles(this);
  readonly worker = new Worker(this);
  readonly attendant = new Attendant(this);
  readonly activity = new Activity(this);
  readonly console = new QueryConsole();
  /** Edits of workflows take turns. */
  readonly inTurn = pLimit(1);
  /** By environment and its settings, so a run keeps the settings that it started with. */
  private readonly workspaces = new Map<string, Workspace>();

  private compiled?: WorkflowSet;

  constructor(readonly options: StudioOptions) {
    this.clock = options.clock ?? systemClock;
    this.stores = openStores(placeOf(options), this.clock);
    this.vault = vaultOf(options);
    this.project = projectOf(this, options);
  }

  get defaultEnvironment(): string {
    return this.options.environment ?? DEFAULT_ENVIRONMENT;
  }

  /** Under squall.yml as it stands now. */
  workspace(environment = this.defaultEnvironment): Workspace {
    const key = JSON.stringify([environment, this.project.settingsKey()]);
    const workspace =
      this.workspaces.get(key) ?? new Workspace({ ...this.options, project: this.project, environment });
    this.workspaces.set(key, workspace);
    return workspace;
  }

  /** As the files stand now. They are compiled again only when one has changed. */
  workflows(): WorkflowSet {
    if (!this.compiled?.isCurrent) this.compiled = new WorkflowSet(this.project.files);
    return this.compiled;
  }

  describe(pass: Pass): ProjectInfo {
    const open = this.soundEnvironments().filter((environment) => pass.may(toUseEnvironment(environment)));
    const usual = open.find(({ name }) => name === this.defaultEnvironment) ?? open[0];
    return {
      name: basename(this.project.root),
      version: manifest.version,
      defaultEnvironment: usual?.name ?? this.defaultEnvironment,
      environments: open.map(describeEnvironment),
      problems: this.project.settingsProblems(),
    };
  }

  notice(message: string, facts?: NoticeFacts): void {
    this.options.onNotice?.(message, facts);
  }

  statePath(...parts: string[]): string {
    return join(stateFolder(this.options.root), ...parts);
  }

  /** Call it once the worker and the attendant have stopped. */
  async close(): Promise<void> {
    await Promise.all([this.activity.stop(), this.inTurn(() => {})]);
    await this.console.clear();
    await Promise.all([...this.workspaces.values()].map((workspace) => workspace.close()));
    await this.stores.journal.close();
  }

  private soundEnvironments(): EnvironmentSettings[] {
    try {
      return [...this.project.environments().values()];
    } catch (error) {
      if (error instanceof ProblemsError) return [];
      throw error;
    }
  }
}

function describeEnvironment(environment: EnvironmentSettings): EnvironmentInfo {
  const { name, bigquery } = environment;
  return {
    name,
    project: new Names(environment).project,
    bigquery: bigquery && { project: bigquery.project, location: bigquery.location },
  };
}
