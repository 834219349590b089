import { Logger, makeWorkerUtils, runTaskList, type WorkerUtils } from "graphile-worker";
import type { Pool } from "pg";
import type { WakeUps } from "../../ports/queue.ts";

/** The task, and the key and flag of its job. With one key, wake-ups that nobody has taken yet are one job. */
const WAKE = "squall_wake";

/** It would report every job, and every outage that the worker reports itself. */
const logger = new Logger(() => () => {});

/** A job says only that the journal's queue is worth a look. It is over at once, and never tried again. */
export class GraphileWakeUps implements WakeUps {
  private constructor(
    private readonly pgPool: Pool,
    private readonly utils: WorkerUtils,
  ) {}

  /** Creates Graphile Worker's schema if it is missing. */
  static async open(pgPool: Pool): Promise<GraphileWakeUps> {
    const utils = await makeWorkerUtils({ pgPool, logger });
    await utils.migrate();
    return new GraphileWakeUps(pgPool, utils);
  }

  async send(): Promise<void> {
    await this.utils.addJob(WAKE, {}, { jobKey: WAKE, flags: [WAKE], maxAttempts: 1 });
  }

  async listen({ wake, isBusy }: Parameters<WakeUps["listen"]>[0], signal: AbortSignal): Promise<void> {
    if (signal.aborted) return;
    const forbiddenFlags = (): string[] => (isBusy() ? [WAKE] : []);
    const options = { logger, concurrency: 1, noHandleSignals: true, forbiddenFlags };
    const runner = runTaskList(options, { [WAKE]: wake }, this.pgPool);
    const stop = (): void => void runner.gracefulShutdown();
    signal.addEventListener("abort", stop);
    await runner.promise.finally(() => signal.removeEventListener("abort", stop));
  }

  async close(): Promise<void> {
    await this.utils.release();
  }
}
