/** One state of a project that is kept in the database. */
export interface ProjectRevision {
  /** Counts from 1. */
  readonly number: number;
  /** Sealed. It gives each path the hash of its contents. */
  readonly manifest: string;
  /** A digest of the files that Python is given. */
  readonly code: string;
}

export interface NewRevision extends ProjectRevision {
  /** Sealed contents that the revision before did not have, by hash. */
  readonly added: ReadonlyMap<string, string>;
  /** The hashes that the revision before had, and this one has not. */
  readonly dropped: readonly string[];
}

export interface ProjectRevisions {
  /** Undefined unless it is newer than that one. */
  newestAfter(number: number): Promise<ProjectRevision | undefined>;
  withCode(code: string): Promise<ProjectRevision | undefined>;
  /** Sealed, by hash. Those that have been deleted are left out. */
  blobs(hashes: readonly string[]): Promise<Map<string, string>>;
  /** Resolves to false if its number has been taken. It also deletes old revisions that no run can need. */
  append(revision: NewRevision): Promise<boolean>;
  /** Every `code` and hash that is still stored. */
  digests(): Promise<Set<string>>;
}
