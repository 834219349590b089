import type {
  EncodedFiles,
  PullRequest,
  PushReply,
  PushRequest,
  RemoteListing,
} from "../../app/remotes/views.ts";

export interface RemoteRoutes {
  "POST /api/file-ids": {
    body: { readonly hashes: readonly string[] };
    reply: { readonly ids: readonly string[] };
  };
  "GET /api/files": { reply: RemoteListing };
  "POST /api/pull": { body: PullRequest; reply: { readonly files: EncodedFiles } };
  "POST /api/push": { body: PushRequest; reply: PushReply };
}
