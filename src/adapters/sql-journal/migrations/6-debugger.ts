import type { Migration } from "./migration.ts";

export const debugSessions: Migration = () => `
  CREATE TABLE debug_sessions (
    run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    breakpoints TEXT NOT NULL,
    pauses INTEGER NOT NULL,
    pause TEXT,
    command TEXT
  );
  `;
