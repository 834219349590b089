import { formatCount } from "../../model/units.ts";
import { pruneHistory } from "../state/retention.ts";
import type { Studio } from "../studio/studio.ts";
import { announce } from "../work/presence.ts";
import { Routine } from "../work/routine.ts";
import { StrandedRuns } from "../work/stranded.ts";
import { deliverAlert } from "./alert-delivery.ts";
import { reviewEndings } from "./alerts.ts";
import { Scheduler } from "./scheduler.ts";
import { Watches } from "./watches.ts";

const POLL_MS = 1000;
const PRUNE_EVERY_MS = 3_600_000;
/** A server whose scheduler has finished no round for this long is not healthy. */
const STALLED_MS = 60_000;

export interface AttendantOptions {
  /** Where the links in alerts lead. */
  readonly site: string;
  /** Without it, history is kept for good. */
  readonly keepHistoryMs?: number;
}

/** All that a server does with nobody asking. */
export class Attendant {
  private readonly watches: Watches;
  private readonly scheduler: Scheduler;
  private routines: Routine[] = [];
  private roundEndedAt = performance.now();

  constructor(private readonly studio: Studio) {
    this.watches = new Watches(studio);
    this.scheduler = new Scheduler(studio, {
      onSwitch: (current) => this.watches.follow(current),
      onQueued: () => studio.worker.wake(),
    });
  }

  get isHealthy(): boolean {
    return this.routines.length > 0 && performance.now() - this.roundEndedAt < STALLED_MS;
  }

  get switchCount(): number {
    return this.scheduler.count;
  }

  async start({ site, keepHistoryMs }: AttendantOptions): Promise<void> {
    const { studio } = this;
    await studio.stores.queue.adoptInterrupted(studio.defaultEnvironment);
    await studio.worker.serve();
    this.routines = [
      new Routine(studio, "The scheduler", async () => {
        const rest = await this.scheduler.round();
        this.roundEndedAt = performance.now();
        return rest;
      }),
      new Routine(studio, "Alerting", async (signal) => {
        const hasMore = await reviewEndings(studio);
        return (await deliverAlert(studio, site, signal)) || hasMore ? 0 : POLL_MS;
      }),
    ];
    if (studio.options.database) {
      const stranded = new StrandedRuns(studio);
      this.routines.push(
        announce(studio, studio.options.concurrency === 0 ? ["server"] : ["server", "worker"]),
        new Routine(studio, "Watching the queue", () => stranded.look()),
      );
    }
    if (keepHistoryMs === undefined) return;
    this.routines.push(new Routine(studio, "Pruning", (signal) => this.prune(keepHistoryMs, signal)));
  }

  /** A workflow's file has been changed through this server. */
  noticeEdit(): void {
    this.scheduler.expectEdits();
  }

  async stop(): Promise<void> {
    await Promise.all(this.routines.splice(0).map((routine) => routine.stop()));
    await this.watches.stop();
  }

  private async prune(keepMs: number, signal: AbortSignal): Promise<number> {
    const count = await pruneHistory(this.studio, keepMs, signal);
    if (count > 0) this.studio.notice(`Deleted ${formatCount(count, "old run")} from the history.`);
    return PRUNE_EVERY_MS;
  }
}
