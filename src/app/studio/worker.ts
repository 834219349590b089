import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { allEntries } from "../../engine/history.ts";
import { startQueuedRun } from "../../engine/index.ts";
import { explain, SquallError } from "../../model/errors.ts";
import { type Run, STATUS_PHRASES } from "../../model/run.ts";
import {
  cancelRun,
  loadRunnable,
  type RunCall,
  resumeRun,
  type StartedRun,
  startRun,
  type Watch,
} from "../runs.ts";
import { libraryOf } from "../unattended/duties.ts";
import { Routine } from "../unattended/routine.ts";
import type { Workspace } from "../workspace.ts";
import type { Studio } from "./studio.ts";
import type { ResumeRequest } from "./views/runs.ts";

const POLL_MS = 1000;
/** Of those that take a run from the queue. A run that is queued for a slot or `waiting` does not count. */
const MOST_RUNNING = 256;
/** How long a stopping worker waits for work that the next one could find again. */
const BRIEF_GRACE_MS = 3000;
const GRACE_POLL_MS = 50;

/** Drives runs in this process, whether or not anyone is watching. */
export class Worker {
  private readonly driving = new Set<string>();
  private readonly handOver = new AbortController();
  private routine?: Routine;
  private readonly watch: Watch = {
    handOver: this.handOver.signal,
    // A run that has got its slot makes way for the next in its workflow's queue.
    observe: ({ type }) => type === "status" && this.wake(),
  };

  constructor(private readonly studio: Studio) {
    setMaxListeners(0, this.handOver.signal);
  }

  get runCount(): number {
    return this.driving.size;
  }

  async start(workspace: Workspace, request: RunCall): Promise<Run> {
    return this.adopt(await startRun(workspace, request, this.watch));
  }

  async resume(workspace: Workspace, id: string, request: ResumeRequest = {}): Promise<Run> {
    return this.adopt(await resumeRun(workspace, id, request, this.watch));
  }

  /** From now on it starts queued runs and goes on with interrupted ones: all, or those of one backfill. */
  async serve(backfillId?: string): Promise<void> {
    await this.round(backfillId);
    this.routine = new Routine(this.studio, "The worker", () => this.round(backfillId));
  }

  wake(): void {
    this.routine?.wake();
  }

  /**
   * Each run stops after the work that it has in flight. Resolves to whether all did in time; those that did
   * not are as after a crash. It waits long only for work that a crash would leave in doubt, such as a mail.
   */
  async stop(graceMs: number): Promise<boolean> {
    this.handOver.abort();
    await this.routine?.stop();
    await this.waitWhile(Math.min(graceMs, BRIEF_GRACE_MS), async () => true);
    if (await this.risksDoubt())
      this.studio.notice("Waiting for work that cannot be repeated, such as a mail.");
    await this.waitWhile(graceMs - BRIEF_GRACE_MS, () => this.risksDoubt());
    // A run that has just seen such work out needs a moment to record that it stopped.
    await this.waitWhile(GRACE_POLL_MS, async () => true);
    return this.driving.size === 0;
  }

  private async waitWhile(mostMs: number, isWorthIt: () => Promise<boolean>): Promise<void> {
    const deadline = performance.now() + mostMs;
    while (this.driving.size > 0 && performance.now() < deadline && (await isWorthIt()))
      await sleep(GRACE_POLL_MS);
  }

  private async round(backfillId?: string): Promise<number> {
    const { queue } = this.studio.stores;
    for (const { run, cancelRequested } of await queue.abandonedRuns(backfillId)) {
      this.drive(run, () => this.takeUp(run, cancelRequested));
    }
    const next = await queue.nextRuns(backfillId);
    const held = next.length > 0 ? await queue.heldRuns() : [];
    const room =
      MOST_RUNNING - held.filter(({ status, parentId }) => status === "running" && !parentId).length;
    for (const run of next.slice(0, Math.max(0, room))) this.drive(run, () => this.dequeue(run));
    return POLL_MS;
  }

  private async dequeue({ id, environment, workflow }: Run): Promise<StartedRun | undefined> {
    const { project, stores } = this.studio;
    const workspace = this.studio.workspace(environment);
    const file = (await stores.switchboard.get(environment, workflow))?.duty.file;
    const load = (): ReturnType<typeof loadRunnable> => {
      const anywhere = (): ReturnType<typeof loadRunnable> => loadRunnable(workspace, workflow);
      return file ? loadRunnable(workspace, workflow, libraryOf(project, file)).catch(anywhere) : anywhere();
    };
    const started = await startQueuedRun(await workspace.services(), id, load, this.watch);
    if (started) this.tell(started.run, "started");
    return started;
  }

  private async takeUp(run: Run, cancelRequested: boolean): Promise<StartedRun | undefined> {
    const workspace = this.studio.workspace(run.environment);
    const { journal, queue } = this.studio.stores;
    if (cancelRequested) return { run, ended: cancelRun(workspace, run.id) };
    await queue.adopt(run.id);
    try {
      const started = await resumeRun(workspace, run.id, { onlyIf: "interrupted" }, this.watch);
      this.tell(run, "goes on after an interruption");
      return started;
    } catch (error) {
      if (!(error instanceof SquallError)) throw error;
      // Unless a rival has taken it up, it cannot go on, and a person must hear of that.
      const lease = await journal.acquire(run.id, "interrupted");
      if (!lease) return undefined;
      const end = { status: "needs_attention", error: explain(error) } as const;
      await journal.commit(lease, { end });
      return { run, ended: Promise.resolve({ ...run, ...end }) };
    }
  }

  private async adopt(started: StartedRun): Promise<Run> {
    this.follow(started.run, Promise.resolve(started));
    await this.studio.stores.queue.adopt(started.run.id);
    return started.run;
  }

  private drive(run: Run, begin: () => Promise<StartedRun | undefined>): void {
    if (!this.driving.has(run.id) && !this.handOver.signal.aborted) this.follow(run, begin());
  }

  private async follow(
    { id, workflow, environment }: Run,
    starting: Promise<StartedRun | undefined>,
  ): Promise<void> {
    const { troubles } = this.studio;
    const subject = `Work on ${workflow} in ${environment}`;
    this.driving.add(id);
    try {
      const started = await starting;
      troubles.clear(subject);
      const ended = await started?.ended;
      if (ended) this.tell(ended, STATUS_PHRASES[ended.status]);
      if (ended?.status !== "interrupted") this.wake();
    } catch (error) {
      troubles.report(subject, error);
    } finally {
      this.driving.delete(id);
    }
  }

  /** Work that has a job or a child can be found again. Other work with an effect, and Python's, may not be. */
  private async risksDoubt(): Promise<boolean> {
    const { queue, journal } = this.studio.stores;
    for (const { id, rootId } of await queue.heldRuns()) {
      if (!this.driving.has(rootId) && !this.driving.has(id)) continue;
      for await (const { entry, inFlight, progress } of allEntries(journal, id, { statuses: ["running"] })) {
        if ((inFlight || progress) && !entry.job && !entry.childRunId) return true;
      }
    }
    return false;
  }

  private tell({ id, workflow, environment, origin, status, error }: Run, what: string): void {
    const level = status === "failed" || status === "needs_attention" ? "error" : "info";
    const message = `Run ${id} of ${workflow} in ${environment} ${what}.${level === "error" ? ` ${error}` : ""}`;
    this.studio.notice(message, { level, run: id, workflow, environment, origin, status });
  }
}
