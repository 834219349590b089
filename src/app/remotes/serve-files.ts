import { digestOf, hashOf, sizesOf, unpack, withChanges } from "../../adapters/project-store/contents.ts";
import { FolderStore } from "../../adapters/project-store/folder.ts";
import { inTemporaryFolder } from "../../adapters/temporary-folder.ts";
import { declaredName } from "../../compile/components.ts";
import { isWorkflowPath } from "../../compile/library.ts";
import type { Actor } from "../../model/access.ts";
import { ConflictError, NotFoundError, ProblemsError, UsageError } from "../../model/errors.ts";
import { checkPaths, checkSizes, foldPath, holdsSecrets } from "../../model/project-paths.ts";
import { quote } from "../../model/suggest.ts";
import type { Contents, FileChange, ProjectTree } from "../../ports/project-store.ts";
import { check } from "../check.ts";
import { Project } from "../project.ts";
import { changeProject, type Proposal } from "../studio/changes.ts";
import type { Studio } from "../studio/studio.ts";
import type { WorkflowSet } from "../studio/workflow-set.ts";
import { decodeFiles, encodeFiles } from "./encoding.ts";
import { maskFile, maskIfSound, unmaskFile } from "./masking.ts";
import { originsOf, readOrigins, recordPusher } from "./origins.ts";
import type { EncodedFiles, PullRequest, PushRequest, RemoteListing } from "./views.ts";

// The server's side of push and pull.

interface State {
  readonly contents: Contents;
  readonly set: WorkflowSet;
  readonly revision?: number;
}

async function stateOf(
  studio: Studio,
  set = studio.workflows(),
  tree = studio.project.store.tree,
): Promise<State> {
  const contents = new Map(await tree.contents());
  // What was pushed or saved is part of the project, though git on this machine may ignore it.
  for (const [path, { hash }] of await readOrigins(studio)) {
    const bytes = hash === null || contents.has(path) ? undefined : tree.bytes(path);
    if (bytes && !holdsSecrets(path, bytes)) contents.set(path, bytes);
  }
  return { contents, revision: tree.number, set: set.with([...contents]) };
}

const versionOf = (contents: Contents): string =>
  digestOf([...contents].map(([path, bytes]) => [path, hashOf(bytes)]));

function refuseIfMoved(contents: Contents, version: string): void {
  if (versionOf(contents) !== version)
    throw new ConflictError("The server's files have changed since they were listed.", "Try again.");
}

export async function listFiles(studio: Studio, actor: Actor, state?: State): Promise<RemoteListing> {
  const { contents, set, revision } = state ?? (await stateOf(studio));
  const files = [...originsOf(await readOrigins(studio), contents)].map(
    ([path, { pushers = [], ...origin }]) => {
      const bytes = contents.get(path);
      const masked = bytes && maskIfSound(set, path, bytes);
      const maskedHash = masked === bytes ? undefined : hashOf(masked);
      return { path, ...origin, maskedHash, pushedByCaller: pushers.includes(actor.name) };
    },
  );
  return { version: versionOf(contents), revision, files };
}

/** With their secrets masked. */
export async function sendFiles(studio: Studio, { version, paths }: PullRequest): Promise<EncodedFiles> {
  const { contents, set } = await stateOf(studio);
  refuseIfMoved(contents, version);
  const files = [...new Set(paths)].map((path) => {
    const bytes = contents.get(path);
    if (!bytes) throw new NotFoundError(`The project has no file ${quote(path)}.`);
    return [path, maskFile(set, path, bytes)] as const;
  });
  return encodeFiles(new Map(files));
}

/** Gives the files as the push leaves them, though another change may have followed at once. */
export async function receivePush(studio: Studio, actor: Actor, push: PushRequest): Promise<RemoteListing> {
  const sent = decodeFiles(push.files);
  const propose = (dryRun: boolean): Promise<Proposal & { readonly state: State }> =>
    changeProject(studio, { actor, source: "push" }, async (set, tree) => {
      const before = await stateOf(studio, set, tree);
      refuseIfMoved(before.contents, push.version);
      const files = changesOf(before, tree, sent, push.deleted);
      const contents = withChanges(before.contents, files);
      const after = before.set.with(files.map(({ path, after }) => [path, after]));
      const revision = before.revision === undefined ? undefined : before.revision + Math.sign(files.length);
      return { files, dryRun, state: { contents, set: after, revision } };
    });

  // The check imports the pushed Python. So the push is first approved, and other edits do not wait meanwhile.
  const trial = await propose(true);
  if (trial.files.length > 0) await refuseIfUnsound(studio, trial.state.contents);
  if (push.dryRun) return listFiles(studio, actor, trial.state);
  const { state } = await propose(false);
  await recordPusher(studio, actor.name, state.contents);
  return listFiles(studio, actor, state);
}

function changesOf(
  { contents, set }: State,
  tree: ProjectTree,
  sent: Contents,
  deleted: readonly string[],
): FileChange[] {
  const removals = [...new Set(deleted)].map((path) => {
    const before = contents.get(path);
    if (before && !sent.has(path)) return { path, before };
    throw new UsageError(
      `${quote(path)} cannot be deleted: the project lacks it, or the push also sends it.`,
    );
  });
  const writes = [...sent].map(([path, after]) => ({ path, before: contents.get(path), after }));
  const result = withChanges(contents, [...removals, ...writes]);
  checkPaths([...result.keys()]);
  checkSizes(sizesOf(result));
  const leaving = new Set(deleted.map(foldPath));
  for (const { path, before, after } of writes) {
    if (holdsSecrets(path, after))
      throw new UsageError(`${quote(path)} holds secrets.`, "List it in .gitignore.");
    if (!before && !leaving.has(foldPath(path)) && tree.bytes(path))
      throw new ConflictError(`The server keeps a file of its own at ${path}.`, "Rename one of the two.");
  }

  const pushed = set.with([...removals.map(({ path }) => [path, undefined] as const), ...sent]);
  const unmasked = writes.map(({ path, before, after }) => {
    const { bytes, problems } = unmaskFile(pushed, path, after, before ?? movedHere(path, after, removals));
    return { path, before, after: bytes, problems };
  });
  const problems = unmasked.flatMap(({ problems }) => problems);
  if (problems.length > 0) throw new ProblemsError(problems);
  return [...removals, ...unmasked.filter(({ before, after }) => !before?.equals(after))];
}

/** A workflow that moves to another file takes its secrets along. */
function movedHere(path: string, bytes: Buffer, removals: readonly FileChange[]): Buffer | undefined {
  if (!isWorkflowPath(path)) return undefined;
  const name = declaredName(path, bytes.toString());
  return removals.find((old) => isWorkflowPath(old.path) && declaredName(old.path, `${old.before}`) === name)
    ?.before;
}

async function refuseIfUnsound(studio: Studio, contents: Contents): Promise<void> {
  const { problems } = await inTemporaryFolder(async (folder) => {
    await unpack(folder, contents);
    const project = new Project(studio.project.root, new FolderStore(folder));
    return check({ project, options: { ...studio.options, project } });
  });
  if (problems.length > 0) throw new ProblemsError(problems);
}
