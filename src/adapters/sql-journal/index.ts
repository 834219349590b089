import type { AuditLog, RuleStore } from "../../ports/access.ts";
import type { Accounts, Attempts, Credentials } from "../../ports/accounts.ts";
import type { AlertOutbox } from "../../ports/alert-outbox.ts";
import type { Clock } from "../../ports/clock.ts";
import type { History } from "../../ports/history.ts";
import type { Journal } from "../../ports/journal.ts";
import type { Metadata } from "../../ports/metadata.ts";
import type { ProjectRevisions } from "../../ports/project-revisions.ts";
import type { Queue } from "../../ports/queue.ts";
import type { Switchboard } from "../../ports/switchboard.ts";
import type { Turns } from "../../ports/turns.ts";
import type { Upkeep } from "../../ports/upkeep.ts";
import { type Connection, shareConnection } from "./database/connection.ts";
import type { Place } from "./database/place.ts";
import { SqlMetadata } from "./metadata.ts";
import { connectPostgres } from "./postgres/index.ts";
import { SqlProjectRevisions } from "./project-revisions.ts";
import { SqlHistory } from "./runs/history.ts";
import { SqlJournal } from "./runs/journal.ts";
import { SqlQueue } from "./runs/queue.ts";
import { connectSqlite } from "./sqlite/index.ts";
import { SqlAccounts } from "./team/accounts.ts";
import { SqlAttempts } from "./team/attempts.ts";
import { SqlAuditLog } from "./team/audit-log.ts";
import { SqlCredentials } from "./team/credentials.ts";
import { SqlRuleStore } from "./team/rules.ts";
import { SqlAlertOutbox } from "./unattended/alert-outbox.ts";
import { SqlSwitchboard } from "./unattended/switchboard.ts";
import { SqlTurns } from "./unattended/turns.ts";
import { SqlUpkeep } from "./unattended/upkeep.ts";

/** They share one database, which closing the journal closes. */
export interface Stores {
  readonly journal: Journal;
  readonly history: History;
  readonly metadata: Metadata;
  readonly queue: Queue;
  readonly switchboard: Switchboard;
  readonly alerts: AlertOutbox;
  readonly upkeep: Upkeep;
  readonly projects: ProjectRevisions;
  readonly rules: RuleStore;
  readonly audit: AuditLog;
  readonly turns: Turns;
  readonly accounts: Accounts;
  readonly credentials: Credentials;
  readonly attempts: Attempts;
}

export const connect = (place: Place): Connection =>
  typeof place === "string"
    ? shareConnection(place, () => connectSqlite(place))
    : shareConnection(JSON.stringify(place), () => connectPostgres(place));

export function openStores(place: Place, clock: Clock): Stores {
  const connection = connect(place);
  const { db } = connection;
  return {
    journal: new SqlJournal(db, clock, connection.close),
    history: new SqlHistory(db, clock),
    metadata: new SqlMetadata(db, clock),
    queue: new SqlQueue(db, clock),
    switchboard: new SqlSwitchboard(db, clock),
    upkeep: new SqlUpkeep(db, clock),
    turns: new SqlTurns(db, clock),
    projects: new SqlProjectRevisions(db, clock),
    alerts: new SqlAlertOutbox(db, clock),
    rules: new SqlRuleStore(db),
    audit: new SqlAuditLog(db, clock),
    accounts: new SqlAccounts(db),
    credentials: new SqlCredentials(db, clock),
    attempts: new SqlAttempts(db, clock),
  };
}
