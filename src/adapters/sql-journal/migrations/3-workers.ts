import type { Migration } from "./migration.ts";

/**
 * A query can use the two indexes on runs only if it spells their expressions as they stand here. No other index
 * fits those, so a planner with no statistics cannot take one that would read the whole history or backlog.
 */
export const workers: Migration = () => `
  ALTER TABLE runs ADD COLUMN last_commit TEXT;
  ALTER TABLE runs ADD COLUMN waits_for TEXT;

  CREATE INDEX runs_under_way ON runs ((environment || '/' || workflow))
  WHERE lease_token IS NOT NULL OR started_at IS NOT NULL AND status IN ('queued', 'interrupted', 'needs_attention');

  CREATE INDEX runs_in_line ON runs ((
    environment || '/' || workflow || '/' || COALESCE(backfill_id, '') || '/'
    || CASE WHEN started_at IS NOT NULL THEN 'resumed' WHEN parent_id IS NOT NULL THEN 'child' ELSE 'new' END
    || '/' || COALESCE(run_user, '')
  ), position)
  WHERE COALESCE(lease_token, status) = 'queued';

  CREATE TABLE byte_claims (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    address TEXT NOT NULL,
    root_id TEXT NOT NULL,
    bytes DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (run, address)
  );
  CREATE INDEX byte_claims_by_root ON byte_claims (root_id);
  `;
