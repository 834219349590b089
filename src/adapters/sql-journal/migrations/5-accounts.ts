import type { Migration } from "./migration.ts";

export const accounts: Migration = () => `
  CREATE TABLE accounts (
    name TEXT PRIMARY KEY,
    lower_name TEXT NOT NULL UNIQUE,
    look TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    role TEXT NOT NULL,
    email TEXT UNIQUE,
    disabled INTEGER NOT NULL DEFAULT 0,
    password_hash TEXT,
    issuer TEXT,
    subject TEXT,
    epoch INTEGER NOT NULL DEFAULT 0,
    UNIQUE (issuer, subject)
  );

  CREATE TABLE credentials (
    id TEXT PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    account TEXT NOT NULL REFERENCES accounts,
    epoch INTEGER NOT NULL,
    name TEXT NOT NULL,
    created_at TEXT NOT NULL,
    expires_at TEXT,
    used_at TEXT
  );
  CREATE INDEX credentials_by_account ON credentials (account, kind);
  CREATE INDEX credentials_by_expiry ON credentials (kind, expires_at);

  CREATE TABLE attempts (key TEXT PRIMARY KEY, count INTEGER NOT NULL, ends_at TEXT NOT NULL);
  CREATE INDEX attempts_by_end ON attempts (ends_at);
  `;
