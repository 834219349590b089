import type { Migration } from "./migration.ts";

export const access: Migration = ({ serialKey }) => `
  ALTER TABLE runs ADD COLUMN run_user TEXT;

  -- With the workflow in them, the runs that a person may not see are passed over without being read.
  DROP INDEX runs_by_parent;
  CREATE INDEX runs_by_parent ON runs (parent_id, position, environment, created_at, workflow);
  DROP INDEX runs_by_status;
  CREATE INDEX runs_by_status ON runs (status, position, workflow);

  CREATE TABLE access_rules (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    rule TEXT NOT NULL,
    PRIMARY KEY (kind, name)
  );

  CREATE TABLE audit_log (
    id ${serialKey},
    at TEXT NOT NULL,
    actor TEXT,
    action TEXT NOT NULL,
    subject TEXT NOT NULL,
    environment TEXT,
    detail TEXT,
    outcome TEXT NOT NULL
  );
  CREATE INDEX audit_by_actor ON audit_log (actor, id);
  CREATE INDEX audit_by_subject ON audit_log (subject, id);
  `;
