import { setImmediate } from "node:timers/promises";
import { explain } from "../model/errors.ts";
import { addUsage, type LogLine, NO_USAGE, type Run, type Usage } from "../model/run.ts";
import type { Commit, Lease, StoredEntry } from "../ports/journal.ts";
import { isWithin } from "./address.ts";
import type { Family, Services } from "./context.ts";
import { Cancelled, Halt } from "./stops.ts";

const FLUSH_EVERY_MS = 100;
const RENEW_EVERY_MS = 1000;
const YIELD_EVERY_MS = 20;
const SEALED = "sealed:";

export const unpackResult = <T extends object>({ vault }: Services, { result = "{}" }: StoredEntry): T =>
  JSON.parse(result.startsWith(SEALED) ? vault.open(result.slice(SEALED.length)) : result);

/**
 * One run's pen in the journal. Records wait in memory and are committed in groups, always in order; an
 * effect first calls `commit`, so all that led to it is durable before it starts.
 */
export class Recorder {
  private entries = new Map<string, StoredEntry>();
  private logs: LogLine[] = [];
  private usage: Usage | undefined;
  private committing: Promise<unknown> = Promise.resolve();
  private committedAt = performance.now();
  private yieldedAt = performance.now();
  /** By address, the tasks in flight and those of them that only wait. */
  private readonly inFlight = new Set<string>();
  private readonly waiting = new Set<string>();
  private wasWaiting = false;
  private mayBeRecorded: boolean;
  private readonly stopVouching: () => void;
  private readonly timer = setInterval(() => this.tick(), FLUSH_EVERY_MS);

  constructor(
    private readonly family: Family,
    readonly lease: Lease,
    /** As observers see it. */
    public run: Run,
    private sequence: number,
    private readonly abort: (reason: Error) => void,
  ) {
    this.mayBeRecorded = sequence > 0;
    this.stopVouching = family.services.journal.vouchFor(lease);
  }

  nextSequence(): number {
    return ++this.sequence;
  }

  /** A first walk meets each address once, so until this is called it need not ask the journal. */
  expectRevisits(): void {
    this.mayBeRecorded = true;
  }

  async find(address: string): Promise<StoredEntry | undefined> {
    if (!this.mayBeRecorded) return undefined;
    const waiting = this.entries.get(address);
    if (waiting) return waiting;
    await this.committing;
    return this.family.services.journal.getEntry(this.lease.runId, address);
  }

  put(stored: StoredEntry): void {
    const { address, kind, status } = stored.entry;
    this.entries.set(address, stored);
    if (kind === "task" && status === "running") this.inFlight.add(address);
    else this.inFlight.delete(address);
    this.family.observe({ type: "entry", run: this.run, entry: stored.entry, replayed: false });
  }

  noteWaiting(address: string, isWaiting: boolean): void {
    if (isWaiting) this.waiting.add(address);
    else this.waiting.delete(address);
  }

  replay({ entry }: StoredEntry): void {
    this.family.observe({ type: "entry", run: this.run, entry, replayed: true });
  }

  log(level: LogLine["level"], address: string, message: string): void {
    const line = { at: this.timestamp(), level, address, message: this.family.secrets.mask(message) };
    this.logs.push(line);
    this.family.observe({ type: "log", run: this.run, line });
  }

  spend(usage: Usage): void {
    this.usage = addUsage(this.usage ?? NO_USAGE, usage);
    this.family.bytesBilled += usage.bytesBilled;
  }

  timestamp(): string {
    return new Date(this.family.services.clock.now()).toISOString();
  }

  pack(result: object): string {
    const text = JSON.stringify(result);
    return this.family.secrets.appearIn(text) ? SEALED + this.family.services.vault.seal(text) : text;
  }

  unpack<T extends object>(stored: StoredEntry): T {
    return unpackResult(this.family.services, stored);
  }

  sealProgress(progress: object): string {
    return this.family.services.vault.seal(JSON.stringify(progress));
  }

  progressOf<T extends object>(stored?: StoredEntry): T | undefined {
    return stored?.progress ? JSON.parse(this.family.services.vault.open(stored.progress)) : undefined;
  }

  /** Once one commit has failed, all later ones do: a journal with a gap could not be replayed. */
  commit(changes: Omit<Commit, "entries" | "logs" | "usage" | "status"> = {}): Promise<unknown> {
    const commit = {
      ...changes,
      entries: [...this.entries.values()],
      logs: this.logs,
      usage: this.usage,
      status: this.changeOfStatus(),
    };
    this.entries = new Map();
    this.logs = [];
    this.usage = undefined;
    this.committedAt = performance.now();
    this.committing = this.committing.then(() => this.write(commit));
    if (changes.end) this.close();
    return this.committing;
  }

  /** Steps with no effect never wait, and would keep timers and Ctrl-C from ever being heard. */
  async breathe(): Promise<void> {
    if (performance.now() - this.yieldedAt < YIELD_EVERY_MS) return;
    await this.committing;
    await setImmediate();
    this.yieldedAt = performance.now();
  }

  close(): void {
    clearInterval(this.timer);
    // Its last commit may still be on its way.
    this.committing.then(this.stopVouching, this.stopVouching);
  }

  /** A run is `waiting` while every task in flight waits, or is around one that does. */
  private changeOfStatus(): Commit["status"] {
    const waits = [...this.waiting];
    const leadsToWait = (task: string): boolean => waits.some((address) => isWithin(address, task));
    const isWaiting = waits.length > 0 && [...this.inFlight].every(leadsToWait);
    if (isWaiting === this.wasWaiting) return undefined;
    this.wasWaiting = isWaiting;
    return isWaiting ? "waiting" : "running";
  }

  private async write(commit: Commit): Promise<void> {
    try {
      const { cancelRequested } = await this.family.services.journal.commit(this.lease, commit);
      if (cancelRequested) this.abort(new Cancelled("The run was cancelled."));
    } catch (error) {
      const remedy = `If it is interrupted, go on with: squall runs resume ${this.run.rootId}`;
      const halt = new Halt(`The journal could not be written. ${explain(error)}\n`, remedy, "interrupted");
      this.abort(halt);
      throw halt;
    }
  }

  private tick(): void {
    const isWaiting = this.entries.size > 0 || this.logs.length > 0;
    if (performance.now() - this.committedAt < (isWaiting ? FLUSH_EVERY_MS : RENEW_EVERY_MS)) return;
    // A failure has aborted the walk, which reports it.
    this.commit().catch(() => this.close());
  }
}
