import type { Duty } from "../model/duty.ts";
import type { Skip, Switch } from "../ports/switchboard.ts";
import { firstOf, isInForce, lastTickIn, ticksIn } from "./timetable.ts";

// What becomes of a switch as time passes, as its file changes and as people turn it. Each decision is handed
// the time and gives the next state, which is then stored in one transaction with the runs that it starts.

export interface Move {
  readonly to: Switch;
  /** Each starts a run. */
  readonly ticks: readonly number[];
  readonly skip?: Skip;
}

/** With this many of its runs in the queue, a schedule skips its ticks rather than pile up more. */
const MOST_WAITING_TICKS = 10;

const MOST_CAUGHT_UP_AT_ONCE = 1000;
/** Rival servers' clocks may differ by less than this. A greater step back means that the clock was wrong. */
const MOST_SKEW_MS = 3_600_000;

export const isFiring = ({ on, duty }: Switch): boolean => on && isInForce(duty);

export function turnOn(
  name: Pick<Switch, "environment" | "workflow">,
  before: Switch | undefined,
  duty: Duty,
  now: number,
): Move {
  const to = { ...name, version: before?.version, on: true, since: now, duty, ticked: now, checked: now };
  return { to, ticks: [], skip: before && skipOf(before, now, "paused") };
}

export const turnOff = (before: Switch, now: number): Move => ({
  to: { ...before, on: false, since: now },
  ticks: [],
});

/** A new timetable applies from the edit on, so moving a schedule to an earlier hour starts nothing. */
export function redefine(before: Switch, duty: Duty, editedAt: number): Move {
  const at = Math.max(before.ticked, editedAt);
  const wasFiring = isFiring(before);
  const lastDue = (timetable: Duty): number | undefined => lastTickIn(timetable, before.ticked, at);
  const checked = Math.max(before.checked, editedAt);
  if (!isInForce(duty) || (wasFiring && lastDue(before.duty) === lastDue(duty))) {
    return { to: { ...before, duty, checked }, ticks: [] };
  }
  const skip = skipOf(before, at, wasFiring ? "downtime" : "paused");
  return { to: { ...before, duty, checked, ticked: at }, ticks: [], skip };
}

/** `waiting` counts the schedule's runs that are still in the queue. */
export function advance(before: Switch, now: number, waiting: number): Move | undefined {
  const { duty, ticked } = before;
  if (isAhead(before, now)) return { to: { ...before, ticked: now, checked: now }, ticks: [] };
  const due = firstOf(ticksIn(duty, ticked, now), duty.catchUp ? MOST_CAUGHT_UP_AT_ONCE : 2);
  const isAll = duty.catchUp || due.length < 2;
  const latest = isAll ? due.at(-1) : lastTickIn(duty, ticked, now);
  if (latest === undefined) return undefined;
  const to = { ...before, ticked: latest };
  if (!duty.catchUp && waiting >= MOST_WAITING_TICKS) {
    return { to, ticks: [], skip: skipOf(before, latest, "backlog") };
  }
  return isAll ? { to, ticks: due } : { to, ticks: [latest], skip: skipOf(before, latest - 1, "downtime") };
}

/** When `advance` next has something to do. */
export function nextMove(current: Switch, now: number): number {
  if (!isFiring(current)) return Infinity;
  return isAhead(current, now) ? now : (firstOf(ticksIn(current.duty, current.ticked), 1)[0] ?? Infinity);
}

const isAhead = ({ ticked }: Switch, now: number): boolean => ticked > now + MOST_SKEW_MS;

function skipOf({ duty, ticked: after }: Switch, until: number, reason: Skip["reason"]): Skip | undefined {
  const through = lastTickIn(duty, after, until);
  return through === undefined ? undefined : { after, through, reason };
}
