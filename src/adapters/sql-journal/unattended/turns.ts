import type { Clock } from "../../../ports/clock.ts";
import type { Desk, Turns } from "../../../ports/turns.ts";
import { inTurn } from "../database/dialect.ts";
import { SqlMetadata } from "../metadata.ts";
import { insertQueued } from "../runs/queue.ts";
import type { Database } from "../schema.ts";
import { SqlAlertOutbox } from "./alert-outbox.ts";

export class SqlTurns implements Turns {
  constructor(
    private readonly db: Database,
    private readonly clock: Clock,
  ) {}

  take<T>(subject: string, work: (desk: Desk) => Promise<T>): Promise<T> {
    const { clock } = this;
    return inTurn(this.db, `turn ${subject}`, (db) =>
      work({
        metadata: new SqlMetadata(db, clock),
        alerts: new SqlAlertOutbox(db, clock),
        enqueue: (runs) => insertQueued(db, runs, clock.now()),
      }),
    );
  }
}
