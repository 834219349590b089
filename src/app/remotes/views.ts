/** How a file came to be as it is. `start` is the folder that the first server of a database published. */
export type Source = "studio" | "push" | "disk" | "start";

/** A file that a server has, or once had. Each hash is the SHA-256 of a file's bytes, and null stands for no file. */
export interface RemoteFile {
  readonly path: string;
  readonly hash: string | null;
  /** Of the file as a pull gives it, if that hides secrets. */
  readonly maskedHash?: string;
  readonly source: Source;
  /** An account. */
  readonly by?: string;
  /** ISO 8601. */
  readonly at?: string;
  /** A push by the caller's account has had the file as it is now. */
  readonly pushedByCaller: boolean;
  /** Its last few versions before this one. */
  readonly earlier: readonly (string | null)[];
}

export interface RemoteListing {
  /** Names the state of all the files. A push gives the one that it was planned against. */
  readonly version: string;
  /** Where the project is kept in a database. */
  readonly revision?: number;
  readonly files: readonly RemoteFile[];
}

export type EncodedFiles = readonly { readonly path: string; readonly base64: string }[];

export interface PullRequest {
  readonly version: string;
  readonly paths: readonly string[];
}

export interface PushRequest {
  readonly version: string;
  /** Those that are new or changed. */
  readonly files: EncodedFiles;
  readonly deleted: readonly string[];
  readonly dryRun?: boolean;
}

export interface RemoteRoutes {
  "GET /api/files": { reply: RemoteListing };
  "POST /api/pull": { body: PullRequest; reply: { readonly files: EncodedFiles } };
  "POST /api/push": { body: PushRequest; reply: RemoteListing };
}
