import { type Kysely, sql } from "kysely";
import type { Attempts } from "../../../ports/accounts.ts";
import type { Clock } from "../../../ports/clock.ts";
import type { Database, Tables } from "../schema.ts";

type AttemptTables = { attempts: { key: string; count: number; ends_at: string } };

export class SqlAttempts implements Attempts {
  private readonly db: Kysely<Tables & AttemptTables>;

  constructor(
    db: Database,
    private readonly clock: Clock,
  ) {
    this.db = db.withTables<AttemptTables>();
  }

  async count(key: string, windowMs: number): ReturnType<Attempts["count"]> {
    const now = this.clock.now();
    await this.db.deleteFrom("attempts").where("ends_at", "<=", new Date(now).toISOString()).execute();
    return this.db
      .insertInto("attempts")
      .values({ key, count: 1, ends_at: new Date(now + windowMs).toISOString() })
      .onConflict((conflict) => conflict.column("key").doUpdateSet({ count: sql`attempts.count + 1` }))
      .returning(["count", "ends_at as endsAt"])
      .executeTakeFirstOrThrow();
  }

  async takeBack(key: string): Promise<void> {
    await this.db
      .updateTable("attempts")
      .set({ count: sql`count - 1` })
      .where("key", "=", key)
      .where("count", ">", 0)
      .execute();
  }
}
