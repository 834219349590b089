import type { Migration } from "./migration.ts";

export const journal: Migration = ({ serialKey }) => `
  CREATE TABLE revisions (hash TEXT PRIMARY KEY, files TEXT NOT NULL);
  INSERT INTO revisions VALUES ('', '');

  CREATE TABLE runs (
    position ${serialKey},
    id TEXT NOT NULL UNIQUE,
    environment TEXT NOT NULL,
    workflow TEXT NOT NULL,
    number INTEGER NOT NULL,
    origin TEXT NOT NULL,
    tick TEXT,
    timezone TEXT,
    cause TEXT,
    backfill_id TEXT,
    parent_id TEXT,
    root_id TEXT NOT NULL,
    status TEXT NOT NULL,
    revision TEXT NOT NULL REFERENCES revisions,
    parameters TEXT NOT NULL,
    state TEXT NOT NULL,
    created_at TEXT NOT NULL,
    started_at TEXT,
    ended_at TEXT,
    error TEXT,
    bytes_processed DOUBLE PRECISION NOT NULL DEFAULT 0,
    bytes_billed DOUBLE PRECISION NOT NULL DEFAULT 0,
    cost DOUBLE PRECISION NOT NULL DEFAULT 0,
    lease_token TEXT,
    lease_holder TEXT,
    lease_expires_at DOUBLE PRECISION,
    cancel_requested INTEGER NOT NULL DEFAULT 0,
    adopted INTEGER NOT NULL DEFAULT 0,
    unreviewed_end TEXT,
    UNIQUE (workflow, environment, number)
  );
  CREATE INDEX runs_by_workflow ON runs (workflow, position);
  CREATE INDEX runs_by_status ON runs (status, position);
  CREATE INDEX runs_by_status_and_workflow ON runs (status, workflow, position);
  CREATE INDEX runs_by_parent ON runs (parent_id, position, environment, created_at);
  CREATE INDEX runs_by_root ON runs (root_id);
  CREATE INDEX runs_by_end ON runs (ended_at);
  CREATE INDEX runs_by_backfill ON runs (backfill_id, position) WHERE backfill_id IS NOT NULL;
  CREATE INDEX runs_held ON runs (lease_token) WHERE lease_token IS NOT NULL;
  CREATE INDEX runs_unreviewed ON runs (unreviewed_end) WHERE unreviewed_end IS NOT NULL;

  CREATE TABLE entries (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    address TEXT NOT NULL,
    parent TEXT NOT NULL,
    sequence INTEGER NOT NULL,
    task TEXT NOT NULL,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    outputs TEXT,
    detail TEXT NOT NULL,
    PRIMARY KEY (run, sequence)
  );
  CREATE UNIQUE INDEX entries_by_address ON entries (run, address);
  CREATE INDEX entries_by_parent ON entries (run, parent, sequence);

  CREATE TABLE logs (
    id ${serialKey},
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    at TEXT NOT NULL,
    level TEXT NOT NULL,
    address TEXT NOT NULL,
    message TEXT NOT NULL
  );
  CREATE INDEX logs_by_run ON logs (run, id);

  CREATE TABLE kept_values (
    environment TEXT NOT NULL,
    workflow TEXT NOT NULL,
    name TEXT NOT NULL,
    sealed TEXT NOT NULL,
    run_number INTEGER NOT NULL,
    PRIMARY KEY (environment, workflow, name)
  );

  CREATE TABLE switches (
    environment TEXT NOT NULL,
    workflow TEXT NOT NULL,
    version INTEGER NOT NULL UNIQUE,
    is_on INTEGER NOT NULL,
    since DOUBLE PRECISION NOT NULL,
    duty TEXT NOT NULL,
    ticked DOUBLE PRECISION NOT NULL,
    checked DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (environment, workflow)
  );

  CREATE TABLE skips (
    id ${serialKey},
    environment TEXT NOT NULL,
    workflow TEXT NOT NULL,
    after_time DOUBLE PRECISION NOT NULL,
    through_time DOUBLE PRECISION NOT NULL,
    reason TEXT NOT NULL,
    backfill_id TEXT
  );
  CREATE INDEX skips_by_workflow ON skips (environment, workflow, id);

  CREATE TABLE backfills (
    position ${serialKey},
    id TEXT NOT NULL UNIQUE,
    environment TEXT NOT NULL,
    workflow TEXT NOT NULL,
    from_time TEXT NOT NULL,
    to_time TEXT NOT NULL,
    timezone TEXT NOT NULL,
    concurrency INTEGER NOT NULL,
    created_at TEXT NOT NULL,
    cancelled INTEGER NOT NULL DEFAULT 0
  );

  CREATE TABLE approvals (
    id TEXT PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    address TEXT NOT NULL,
    question TEXT NOT NULL,
    decision TEXT,
    UNIQUE (run, address)
  );

  CREATE TABLE alerts (
    id TEXT PRIMARY KEY,
    alert TEXT NOT NULL,
    raised_at DOUBLE PRECISION NOT NULL,
    due_at DOUBLE PRECISION,
    tries INTEGER NOT NULL DEFAULT 0
  );
  CREATE INDEX alerts_due ON alerts (due_at);

  CREATE TABLE documents (
    position ${serialKey},
    collection TEXT NOT NULL,
    key TEXT NOT NULL,
    text TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    UNIQUE (collection, key)
  );
  `;
