import { batched } from "../../adapters/sql-journal/database/batched.ts";
import type { Connection } from "../../adapters/sql-journal/database/connection.ts";
import { connect } from "../../adapters/sql-journal/index.ts";
import type { WakeUps } from "../../ports/queue.ts";
import { placeOf } from "../state/state.ts";
import type { Studio } from "../studio/studio.ts";
import { Routine } from "./routine.ts";

const LISTEN_AGAIN_MS = 1000;

/** How the processes that share a database call each other to the queue. */
export class Bell {
  private connection?: Connection;
  private opening?: Promise<WakeUps>;
  private listening?: Routine;
  private ringing?: Promise<unknown>;
  private readonly send = batched(async (calls: readonly undefined[]) => {
    await (await this.open()).send();
    return [...calls];
  });

  constructor(private readonly studio: Studio) {}

  /** If this fails, the workers' own sweep makes it good. */
  ring(): void {
    this.ringing = this.send(undefined).catch(() => {});
  }

  listen(listener: Parameters<WakeUps["listen"]>[0]): void {
    this.listening = new Routine(this.studio, "Listening for new runs", async (signal) => {
      await (await this.open()).listen(listener, signal);
      return LISTEN_AGAIN_MS;
    });
  }

  async close(): Promise<void> {
    await Promise.all([this.listening?.stop(), this.ringing]);
    await this.opening?.then((wakeUps) => wakeUps.close()).catch(() => {});
    await this.connection?.close();
  }

  private open(): Promise<WakeUps> {
    this.connection ??= connect(placeOf(this.studio.options));
    this.opening ??= Promise.all([import("../../adapters/graphile/wake-ups.ts"), this.connection.pool?.()])
      .then(([{ GraphileWakeUps }, pool]) => GraphileWakeUps.open(pool as NonNullable<typeof pool>))
      .catch((error: unknown) => {
        this.opening = undefined;
        throw error;
      });
    return this.opening;
  }
}
