import { digestOf, hashOf } from "../../adapters/project-store/contents.ts";
import { ConflictError, NotFoundError } from "../../model/errors.ts";
import { holdsSecrets } from "../../model/project-paths.ts";
import { quote } from "../../model/suggest.ts";
import type { Contents } from "../../ports/project-store.ts";
import type { Pass } from "../access/pass.ts";
import { hiddenFiles } from "../access/sight.ts";
import type { Studio } from "../studio/studio.ts";
import type { WorkflowSet } from "../studio/workflow-set.ts";
import { encodeFiles } from "./encoding.ts";
import { maskFile, maskIfSound } from "./masking.ts";
import { originsOf, readOrigins } from "./origins.ts";
import type { EncodedFiles, PullRequest, RemoteListing } from "./views.ts";

/** The server's files at one moment. */
export interface State {
  readonly contents: Contents;
  readonly set: WorkflowSet;
  readonly revision?: number;
}

export async function stateOf(
  studio: Studio,
  pass: Pass,
  set = studio.workflows(),
  tree = studio.project.store.tree,
): Promise<State> {
  const contents = new Map(await tree.contents());
  // What was pushed or saved is part of the project, though git on this machine may ignore it.
  for (const [path, { hash }] of await readOrigins(studio)) {
    const bytes = hash === null || contents.has(path) ? undefined : tree.bytes(path);
    if (bytes && !holdsSecrets(path, bytes)) contents.set(path, bytes);
  }
  return { contents, revision: tree.number, set: set.with([...contents], grantedSecrets(pass)) };
}

const grantedSecrets = ({ rules }: Pass): string[] =>
  [...rules.grants.keys()].flatMap((key) => /^secret\/.*\/(\w+)$/.exec(key)?.[1] ?? []);

export const hiddenIn = ({ set }: State, pass: Pass): ((path: string) => boolean) =>
  hiddenFiles(set.library, pass);

export const idOf = ({ vault }: Studio, hash: string): string =>
  vault.fingerprint(`file ${hash}`).slice(0, 24);

const versionOf = (studio: Studio, { contents }: State): string =>
  idOf(studio, digestOf([...contents].map(([path, bytes]) => [path, hashOf(bytes)])));

export function refuseIfMoved(studio: Studio, state: State, version: string): void {
  if (versionOf(studio, state) !== version)
    throw new ConflictError("The server's files have changed since they were listed.", "Try again.");
}

export async function listFiles(studio: Studio, pass: Pass, given?: State): Promise<RemoteListing> {
  const state = given ?? (await stateOf(studio, pass));
  const { contents, set, revision } = state;
  const isHidden = hiddenIn(state, pass);
  const keyed = (hash: string | null): string | null => hash && idOf(studio, hash);
  const files = [...originsOf(await readOrigins(studio), contents)]
    .filter(([path]) => !isHidden(path))
    .map(([path, { hash, earlier, pushers = [], ...origin }]) => {
      const bytes = contents.get(path);
      return {
        path,
        id: keyed(hash),
        hash: hashOf(bytes && maskIfSound(set, path, bytes)),
        ...origin,
        pushedByCaller: pushers.includes(pass.actor.name),
        earlier: earlier.map(keyed),
      };
    });
  return { version: versionOf(studio, state), revision, secrets: grantedSecrets(pass), files };
}

/** With their secrets masked. */
export async function sendFiles(
  studio: Studio,
  pass: Pass,
  { version, paths }: PullRequest,
): Promise<EncodedFiles> {
  const state = await stateOf(studio, pass);
  refuseIfMoved(studio, state, version);
  const isHidden = hiddenIn(state, pass);
  const files = [...new Set(paths)].map((path) => {
    const bytes = state.contents.get(path);
    if (!bytes || isHidden(path)) throw new NotFoundError(`The project has no file ${quote(path)}.`);
    return [path, maskFile(state.set, path, bytes)] as const;
  });
  return encodeFiles(new Map(files));
}
