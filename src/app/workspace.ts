import { join } from "node:path";
import type { Stores } from "../adapters/sql-journal/index.ts";
import { systemClock } from "../adapters/system-clock.ts";
import type { EnvironmentSettings } from "../compile/project-settings.ts";
import type { Services } from "../engine/context.ts";
import { Names } from "../expression/names.ts";
import { DEFAULT_ENVIRONMENT } from "../model/environment.ts";
import type { Clock } from "../ports/clock.ts";
import type { History } from "../ports/history.ts";
import type { Journal } from "../ports/journal.ts";
import type { Metadata } from "../ports/metadata.ts";
import type { PythonHost } from "../ports/python.ts";
import type { Vault } from "../ports/vault.ts";
import type { Outside } from "../tasks/task-function.ts";
import { clearanceIn } from "./access/clearance.ts";
import { dataIfAtHand } from "./data/at-hand.ts";
import { refuseAwayFromHome } from "./data/homes.ts";
import { type DataServices, openDataServices } from "./data/services.ts";
import { outsideOf } from "./outside.ts";
import { stateFolder } from "./project/folder.ts";
import { Project } from "./project/project.ts";
import { pythonHost } from "./python/host.ts";
import { placeOf, type StateOptions, vaultOf } from "./state/state.ts";

export interface WorkspaceOptions extends StateOptions {
  /** By default, the files in `root`. */
  readonly project?: Project;
  readonly environment?: string;
  /** Told of waits, and of work that nobody asked for by name. */
  readonly onNotice?: (message: string) => void;
  readonly clock?: Clock;
}

/** A project in one environment: the place where adapters meet ports. Each is loaded when first used. */
export class Workspace {
  readonly project: Project;
  readonly environment: EnvironmentSettings;
  readonly names: Names;
  readonly clock: Clock;
  readonly outside: Outside;
  private readonly clear = clearanceIn(this);
  private openedStores?: Promise<Stores>;
  private openedData?: Promise<DataServices>;
  private openedVault?: Vault;

  constructor(readonly options: WorkspaceOptions) {
    this.project = options.project ?? new Project(options.root);
    this.environment = this.project.environment(options.environment ?? DEFAULT_ENVIRONMENT);
    this.names = new Names(this.environment);
    this.clock = options.clock ?? systemClock;
    this.outside = outsideOf(this);
  }

  get vault(): Vault {
    this.openedVault ??= vaultOf(this.options);
    return this.openedVault;
  }

  async journal(): Promise<Journal> {
    return (await this.stores()).journal;
  }

  async metadata(): Promise<Metadata> {
    return (await this.stores()).metadata;
  }

  async history(): Promise<History> {
    return (await this.stores()).history;
  }

  async data(): Promise<DataServices> {
    const { environment, names, options } = this;
    if (options.database && !this.openedData) await refuseAwayFromHome(this);
    const directory = this.statePath("environments", environment.name);
    this.openedData ??= openDataServices({ environment, names, directory, onNotice: options.onNotice });
    return this.openedData;
  }

  python(): PythonHost {
    return pythonHost(this.project, async (reach) =>
      (await import("./python/stores.ts")).readStores(this, reach),
    );
  }

  /** `anywhere` is for queueing and cancelling runs, which can be done away from the environment's data. */
  async services({ anywhere = false } = {}): Promise<Services> {
    const { environment, names, vault, clock, project, outside } = this;
    const [data, journal] = await Promise.all([anywhere ? dataIfAtHand(this) : this.data(), this.journal()]);
    const python = this.python();
    return {
      ...data,
      journal,
      python,
      outside,
      environment,
      names,
      vault,
      clock,
      clear: this.clear,
      library: () => project.library(),
    };
  }

  async close(): Promise<void> {
    // One that failed to open has reported that to its user already.
    await Promise.all([
      this.openedData?.then(
        ({ warehouse }) => warehouse.close(),
        () => {},
      ),
      this.openedStores?.then(
        ({ journal }) => journal.close(),
        () => {},
      ),
    ]);
  }

  stores(): Promise<Stores> {
    this.openedStores ??= import("../adapters/sql-journal/index.ts").then(({ openStores }) =>
      openStores(placeOf(this.options), this.clock),
    );
    return this.openedStores;
  }

  private statePath(...parts: string[]): string {
    return join(stateFolder(this.project.root), ...parts);
  }
}
