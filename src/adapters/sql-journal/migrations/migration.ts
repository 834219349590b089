/** What SQLite and PostgreSQL spell differently. */
export interface Spellings {
  /** A primary key that counts up, and never gives a number twice. */
  readonly serialKey: string;
}

export type Migration = (spellings: Spellings) => string;
