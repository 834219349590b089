import type { Migration } from "./migration.ts";

export const project: Migration = () => `
  CREATE TABLE project_revisions (
    number INTEGER PRIMARY KEY,
    manifest TEXT NOT NULL,
    code TEXT NOT NULL,
    created_at TEXT NOT NULL
  );
  CREATE TABLE project_blobs (
    hash TEXT PRIMARY KEY,
    sealed TEXT NOT NULL,
    dropped_in INTEGER
  );
  `;
