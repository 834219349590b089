import type { Trigger } from "../../model/duty.ts";
import type { Switch } from "../../ports/switchboard.ts";
import { isFiring } from "../../schedule/switch.ts";
import { isInLifetime } from "../../schedule/timetable.ts";
import type { Studio } from "../studio/studio.ts";
import { type Round, Routine } from "../work/routine.ts";
import { listenerOf } from "./events.ts";
import { StorageWatch } from "./storage-watch.ts";
import { SubscriptionWatch } from "./subscription-watch.ts";
import { triggerTitle } from "./trigger-names.ts";

const OUTSIDE_LIFETIME_MS = 10_000;

/** Keeps one routine going for each trigger that must go and look for its events. */
export class Watches {
  /** By environment and workflow. `shape` is all that the routines were made from. */
  private readonly running = new Map<string, { readonly shape: string; readonly routines: Routine[] }>();
  private readonly stopping = new Set<Promise<void>>();

  constructor(private readonly studio: Studio) {}

  follow(current: Switch): void {
    const { triggers, records, lifetime } = current.duty;
    const key = `${current.environment}/${current.workflow}`;
    const watched = isFiring(current) ? triggers : [];
    const shape = JSON.stringify([watched, records, lifetime]);
    if (this.running.get(key)?.shape === shape) return;
    this.end(key);
    const routines = watched.flatMap((trigger) => this.begin(current, trigger) ?? []);
    if (routines.length > 0) this.running.set(key, { shape, routines });
  }

  async stop(): Promise<void> {
    for (const key of this.running.keys()) this.end(key);
    await Promise.all(this.stopping);
  }

  private begin(current: Switch, trigger: Trigger): Routine | undefined {
    const { studio } = this;
    const { source } = trigger;
    const { duty, since } = current;
    const listener = listenerOf(current, duty, trigger);
    const repeat = (round: Round): Routine =>
      new Routine(studio, triggerTitle(listener), async (signal) =>
        isInLifetime(duty.lifetime, studio.clock.now()) ? round(signal) : OUTSIDE_LIFETIME_MS,
      );
    if (source.kind === "storage") {
      const watch = new StorageWatch(studio, listener, source, Math.max(since, duty.lifetime.from ?? 0));
      return repeat(() => watch.look());
    }
    if (source.kind === "webhook") return undefined;
    const watch = new SubscriptionWatch(studio, listener, source.subscription);
    return repeat((signal) => watch.pull(signal));
  }

  private end(key: string): void {
    for (const routine of this.running.get(key)?.routines ?? []) {
      const stopped: Promise<void> = routine.stop().finally(() => this.stopping.delete(stopped));
      this.stopping.add(stopped);
    }
    this.running.delete(key);
  }
}
