import { setMaxListeners } from "node:events";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { allEntries } from "../../engine/history.ts";
import { startQueuedRun } from "../../engine/index.ts";
import type { Load, Loaded } from "../../engine/run-state.ts";
import { Slots } from "../../engine/slots.ts";
import { handedOver } from "../../engine/waiting.ts";
import { explain, OutageError, SquallError } from "../../model/errors.ts";
import { type Run, STATUS_PHRASES } from "../../model/run.ts";
import { DEFAULT_CONCURRENCY } from "../../model/worker.ts";
import type { Claim } from "../../ports/queue.ts";
import { cancelRun, type RunCall, resumeRun, type StartedRun, startRun, type Watch } from "../runs/runs.ts";
import type { Studio } from "../studio/studio.ts";
import type { ResumeRequest } from "../studio/views/runs.ts";
import type { Workspace } from "../workspace.ts";
import { Bell } from "./bell.ts";
import { Dispatcher, type Remit, SWEEP_MS } from "./dispatcher.ts";
import { Plans } from "./plans.ts";
import { Routine } from "./routine.ts";

/** How long a stopping worker waits for work that the next one could find again. */
const BRIEF_GRACE_MS = 3000;
/** And then, for the journal to take note of the runs that it lets go. */
const LETTING_GO_MS = 2000;
const GRACE_POLL_MS = 50;

const NAME = `${hostname()} (process ${process.pid})`;

/** Drives runs in this process, whether or not anyone is watching. */
export class Worker {
  private readonly driving = new Set<string>();
  private readonly handOver = new AbortController();
  private readonly letGo = new AbortController();
  private readonly plans = new Plans();
  private readonly slots = new Slots(DEFAULT_CONCURRENCY, () => this.routine?.wake());
  private readonly ownBell: Bell;
  private routine?: Routine;
  private remit: Remit = {};

  constructor(private readonly studio: Studio) {
    setMaxListeners(0, this.handOver.signal, this.letGo.signal);
    this.ownBell = new Bell(studio);
  }

  get runCount(): number {
    return this.driving.size;
  }

  start(workspace: Workspace, request: RunCall): Promise<Run> {
    return this.launch((watch) => startRun(workspace, request, watch));
  }

  resume(workspace: Workspace, id: string, request: ResumeRequest = {}): Promise<Run> {
    return this.launch((watch) => resumeRun(workspace, id, request, watch));
  }

  /** Begins a run here, or where others could do it as well, leaves it in the queue. */
  private async launch(begin: (watch: Watch) => Promise<StartedRun>): Promise<Run> {
    if (this.bell || !this.works) return (await begin({ ...this.watch, requeue: true })).ended;
    const started = await begin(this.watch);
    this.follow(started.run, Promise.resolve(started));
    await this.studio.stores.queue.adopt(started.run.id);
    return started.run;
  }

  /** From now on it starts queued runs, and goes on with interrupted ones. */
  async serve(remit: Remit = {}): Promise<void> {
    if (!this.works) {
      // Any look at runs may lapse their leases, and only a process that keeps looking knows of an outage.
      const look = (): Promise<number> => this.studio.stores.queue.abandonedRuns().then(() => SWEEP_MS);
      this.routine = new Routine(this.studio, "Watching workers", look);
      return;
    }
    this.remit = remit;
    const { slots, plans, bell } = this;
    slots.resize(this.studio.options.concurrency ?? DEFAULT_CONCURRENCY);
    const dispatcher = new Dispatcher(
      this.studio,
      {
        slots,
        plans,
        callOthers: bell && (() => bell.ring()),
        start: (workspace, claims) => this.startAll(workspace, claims),
        takeOver: (workspace, run, cancelRequested) => {
          if (!this.driving.has(run.id)) this.follow(run, this.takeUp(workspace, run, cancelRequested));
        },
      },
      remit,
    );
    await dispatcher.round();
    this.routine = new Routine(this.studio, "The worker", () => dispatcher.round());
    bell?.listen({
      wake: () => this.routine?.wake(),
      isBusy: () => slots.free === 0 || this.handOver.signal.aborted,
    });
  }

  /** Call it when runs have been queued. */
  wake(): void {
    if (this.bell) this.bell.ring();
    else this.routine?.wake();
  }

  /**
   * Each run stops after the work that it has in flight. It waits long only for work that a crash would leave in
   * doubt, such as a mail. Resolves to whether all stopped in time. If not, the rest have been let go as they stood,
   * and the process should end.
   */
  async stop(graceMs: number): Promise<boolean> {
    this.handOver.abort();
    await this.routine?.stop();
    // Runs that are in line for a slot must get to the point where they can stop.
    this.slots.resize(Number.POSITIVE_INFINITY);
    await this.waitWhile(Math.min(graceMs, BRIEF_GRACE_MS), async () => true);
    const risksDoubt = (): Promise<boolean> => this.risksDoubt().catch(() => true);
    if (this.driving.size > 0 && (await risksDoubt()))
      this.studio.notice("Waiting for work that cannot be repeated, such as a mail.");
    await this.waitWhile(graceMs - BRIEF_GRACE_MS, risksDoubt);
    // A run that has just seen such work out needs a moment to record that it stopped.
    await this.waitWhile(GRACE_POLL_MS, async () => true);
    const isIdle = this.driving.size === 0;
    this.letGo.abort(handedOver());
    await this.waitWhile(LETTING_GO_MS, async () => true);
    await this.bell?.close();
    return isIdle;
  }

  /** Only where other workers share the queue. A command that follows one backfill may be all that there is. */
  private get bell(): Bell | undefined {
    return this.studio.options.database === undefined || this.remit.backfillId ? undefined : this.ownBell;
  }

  private get watch(): Watch {
    const team = this.bell && { name: NAME, wake: () => this.wake() };
    return {
      host: { slots: this.slots, team },
      handOver: this.handOver.signal,
      signal: this.letGo.signal,
      // A run that has been admitted makes way for the next in its workflow's queue.
      observe: ({ type }) => type === "status" && this.routine?.wake(),
    };
  }

  private get works(): boolean {
    return this.studio.options.concurrency !== 0;
  }

  private async waitWhile(mostMs: number, isWorthIt: () => Promise<boolean>): Promise<void> {
    const deadline = performance.now() + mostMs;
    while (this.driving.size > 0 && performance.now() < deadline && (await isWorthIt()))
      await sleep(GRACE_POLL_MS);
  }

  private startAll(workspace: Workspace, claims: readonly Claim[]): void {
    // Runs that are taken together share one look at their workflow. One that has to wait looks again.
    const firstLooks = new Map<string, Promise<Loaded>>();
    for (const claim of claims) {
      const { workflow } = claim.run;
      let looks = 0;
      const load: Load = () => {
        const looking = (looks++ === 0 && firstLooks.get(workflow)) || this.plans.load(workspace, workflow);
        firstLooks.set(workflow, looking);
        return looking;
      };
      this.follow(claim.run, this.dequeue(workspace, claim, load));
    }
  }

  private async dequeue(workspace: Workspace, claim: Claim, load: Load): Promise<StartedRun | undefined> {
    const started = await startQueuedRun(await workspace.services(), claim, load, this.watch);
    if (!started) return undefined;
    this.plans.noteLimit(started);
    this.tell(started.run, started.run.startedAt ? "goes on" : "started");
    return started;
  }

  private async takeUp(
    workspace: Workspace,
    run: Run,
    cancelRequested: boolean,
  ): Promise<StartedRun | undefined> {
    const { journal, queue } = this.studio.stores;
    if (cancelRequested) return { run, ended: cancelRun(workspace, run.id) };
    await queue.adopt(run.id);
    try {
      const started = await resumeRun(workspace, run.id, { onlyIf: "interrupted" }, this.watch);
      this.tell(run, "goes on after an interruption");
      return started;
    } catch (error) {
      if (!(error instanceof SquallError) || error instanceof OutageError) throw error;
      // Unless a rival has taken it up, it cannot go on, and a person must hear of that.
      const lease = await journal.acquire(run.id, "interrupted");
      if (!lease) return undefined;
      const end = { status: "needs_attention", error: explain(error) } as const;
      await journal.commit(lease, { end });
      return { run, ended: Promise.resolve({ ...run, ...end }) };
    }
  }

  private async follow(run: Run, starting: Promise<StartedRun | undefined>): Promise<void> {
    const { id, workflow, environment } = run;
    const { troubles } = this.studio;
    const subject = `Work on ${workflow} in ${environment}`;
    this.driving.add(id);
    void this.slots.take(run);
    try {
      const started = await starting;
      troubles.clear(subject);
      const ended = await started?.ended;
      if (ended) this.tell(ended, STATUS_PHRASES[ended.status]);
      if (ended?.status === "interrupted") this.bell?.ring();
    } catch (error) {
      troubles.report(subject, error);
    } finally {
      this.driving.delete(id);
      this.slots.leave(run);
      this.routine?.wake();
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
