import type { Migration } from "./migration.ts";

export const access: Migration = () => `
  ALTER TABLE runs ADD COLUMN run_user TEXT;
  `;
