import { randomUUID } from "node:crypto";
import { toQueuedRun } from "../../engine/queued.ts";
import type { EventSource, ObjectChange } from "../../model/duty.ts";
import { SquallError } from "../../model/errors.ts";
import { formatStorageUri } from "../../model/storage-uri.ts";
import { formatCount } from "../../model/units.ts";
import { settleHome } from "../homes.ts";
import { listObjects } from "../storage.ts";
import type { Studio } from "../studio/studio.ts";
import { type Listener, orderFor, type TriggerEvent } from "./events.ts";
import { notesOn } from "./notes.ts";

const MOST_OBJECTS = 100_000;
/** A file that is copied straight into a local bucket's folder shows before it is whole. */
const SETTLE_MS = 1000;
/** The note of the last look that found anything, or of the first. No object has this name. */
const LOOKED = "";

/** When it was last written, and its size. */
type Version = `${string} ${number}`;

interface Change {
  readonly path: string;
  readonly change: ObjectChange;
  readonly version: Version;
}

/** Compares a listing with the versions that it has noted, so it also finds what changed while no server ran. */
export class StorageWatch {
  private lastListing = new Map<string, Version>();

  constructor(
    private readonly studio: Studio,
    private readonly listener: Listener,
    private readonly source: EventSource & { kind: "storage" },
    /** At the first look, objects older than this are taken as known. */
    private readonly since: number,
  ) {}

  /** Gives the milliseconds until the next look. */
  async look(): Promise<number> {
    const { stores, vault } = this.studio;
    const workspace = this.studio.workspace(this.listener.environment);
    if (!(await settleHome(workspace))) return this.source.everyMs;
    const { environment, names } = workspace;
    const place = formatStorageUri(names.uri(formatStorageUri(this.source.pattern)));
    const notes = notesOn(`objects/${this.listener.trigger}/${place}`, this.listener);
    const known = new Map((await stores.metadata.list(notes)).map(({ key, text }) => [key, text as Version]));
    const listing = await this.list();
    const lastLook = known.get(LOOKED);
    const isFirstLook = !known.delete(LOOKED);
    const isOld = ({ version }: Change): boolean =>
      isFirstLook && Date.parse(updatedAt(version)) < this.since;
    const isWhole = ({ path }: Change): boolean =>
      environment.bigquery !== undefined || listing.get(path) === this.lastListing.get(path);

    const all = changesBetween(known, listing);
    const settled = all.filter((change) => isOld(change) || isWhole(change));
    const fired = settled.filter((change) => !isOld(change) && this.source.on.includes(change.change));
    if (isFirstLook || settled.length > 0) {
      const runs = fired.map((change) => toQueuedRun(vault, orderFor(this.listener, this.eventOf(change))));
      const isNoted = await stores.turns.take(notes, async ({ metadata, enqueue }) => {
        // A rival has noted a listing since this look began, which may be newer than this one.
        if ((await metadata.get(notes, LOOKED))?.text !== lastLook) return false;
        await enqueue(runs);
        await metadata.update(notes, [
          ...settled.map(({ path }) => [path, listing.get(path)] as const),
          [LOOKED, randomUUID()],
        ]);
        return true;
      });
      if (!isNoted) return SETTLE_MS;
    }
    this.lastListing = listing;
    return settled.length < all.length ? SETTLE_MS : this.source.everyMs;
  }

  private async list(): Promise<Map<string, Version>> {
    const { bucket, path } = this.source.pattern;
    const isOneObject = !path.includes("*") && path !== "" && !path.endsWith("/");
    const pattern = formatStorageUri({ bucket, path });
    const listing = new Map<string, Version>();
    for await (const object of listObjects(this.studio.workspace(this.listener.environment), pattern)) {
      if (isOneObject ? object.uri.path !== path : object.uri.path.endsWith("/")) continue;
      listing.set(object.uri.path, `${object.updatedAt} ${object.bytes}`);
      if (listing.size > MOST_OBJECTS) {
        throw new SquallError(
          `Over ${formatCount(MOST_OBJECTS, "object")} match ${pattern}.`,
          "Move handled files elsewhere, or send the bucket's notifications to a pubsub trigger.",
        );
      }
    }
    return listing;
  }

  /** Under the bucket's name in the workflow, since the tasks that use it apply the environment's names again. */
  private eventOf({ path, change, version }: Change): TriggerEvent {
    const { bucket } = this.source.pattern;
    const uri = formatStorageUri({ bucket, path });
    const [updated = "", bytes = ""] = version.split(" ");
    return {
      id: `${uri} ${version} ${change === "deleted"}`,
      label: `${uri} ${change}`,
      fields: { uri, bucket, name: path, change, bytes, updated },
    };
  }
}

const updatedAt = (version: Version): string => version.slice(0, version.indexOf(" "));

/** Oldest first. */
function changesBetween(before: ReadonlyMap<string, Version>, after: ReadonlyMap<string, Version>): Change[] {
  const changes: Change[] = [];
  for (const [path, version] of after) {
    if (before.get(path) !== version)
      changes.push({ path, version, change: before.has(path) ? "updated" : "created" });
  }
  for (const [path, version] of before)
    if (!after.has(path)) changes.push({ path, version, change: "deleted" });
  return changes.sort((a, b) => Date.parse(updatedAt(a.version)) - Date.parse(updatedAt(b.version)));
}
