import { onTestFinished } from "vitest";
import { openProject } from "../../src/app/studio/project-source.ts";
import { Studio } from "../../src/app/studio/studio.ts";
import { toQueuedRun } from "../../src/engine/queued.ts";
import { LIVE_STATUSES } from "../../src/model/run.ts";
import { filesOf } from "../engine/workflows.ts";
import { freshDatabase } from "../support/postgres.ts";
import { makeProject } from "../support/project.ts";
import { scratchFolder } from "../support/scratch.ts";
import { until } from "../unattended/harness.ts";

/** A server that does no work, on a new database. Each worker is in this process, with a folder and a pool of its own. */
export async function openTeam(workflows, { settings, environment } = {}) {
  const { database, key } = await freshDatabase();
  let members = 0;
  function join(root, concurrency) {
    const notices = [];
    const options = {
      root,
      key,
      concurrency,
      projectInDatabase: true,
      onNotice: (text) => notices.push(text),
    };
    const studio = new Studio({ ...options, database: `${database}?application_name=member${++members}` });
    let stopped: Promise<unknown> | undefined;
    const stop = () => {
      stopped ??= studio.worker.stop(0).finally(() => studio.close());
      return stopped;
    };
    onTestFinished(stop);
    return { studio, notices, stop };
  }
  const root = makeProject({ ...filesOf(workflows), ...(settings && { "squall.yml": settings }) });
  const { studio } = join(root, 0);
  await openProject(studio);
  const workspace = studio.workspace(environment);
  const { journal, queue } = studio.stores;
  const runs = async (filter = {}) => (await journal.listRuns({ limit: 1000, ...filter })).reverse();
  let queued = 0;
  return {
    ...{ root, database, studio, workspace, runs },
    async addWorker({ concurrency = 10, folder = scratchFolder(), isGuest = true } = {}) {
      const worker = join(folder, concurrency);
      await worker.studio.worker.serve({ isGuest });
      return worker;
    },
    start: (workflow, parameters = {}) => studio.worker.start(workspace, { workflow, parameters }),
    async enqueue(workflow, count, order = {}) {
      const common = { workflow, environment: workspace.environment.name, origin: "api", ...order };
      await queue.enqueue(
        Array.from({ length: count }, () => toQueuedRun(studio.vault, { id: `run${++queued}`, ...common })),
      );
      studio.worker.wake();
    },
    async settled() {
      await until(() => runs({ statuses: [...LIVE_STATUSES, "interrupted"] })).toEqual([]);
      return runs();
    },
  };
}
