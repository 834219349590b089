import type { Library } from "../../compile/library.ts";
import type { Duty, Trigger } from "../../model/duty.ts";
import { explain, ProblemsError, type SquallError } from "../../model/errors.ts";
import { formatStorageUri } from "../../model/storage-uri.ts";
import type { RecordedSkip, Switch } from "../../ports/switchboard.ts";
import { parseSchedule, parseTime, parseTimezone } from "../../schedule/ticks.ts";
import { firstOf, type Timetable, ticksIn } from "../../schedule/timetable.ts";
import { absenceOf } from "../work/presence.ts";
import type { Troubles } from "../work/troubles.ts";
import type { Workspace } from "../workspace.ts";
import { MOST_BACKFILL_TICKS } from "./backfills.ts";
import { dutyOf } from "./duties.ts";
import { hasDuties } from "./switches.ts";
import { type TriggerName, triggerTitle, webhookPath } from "./trigger-names.ts";
import type {
  ScheduleDetail,
  ScheduleSummary,
  SkippedTicks,
  TickPreview,
  TickQuery,
  TriggerView,
} from "./views.ts";

const TICKS_SHOWN = 5;
const SKIPS_SHOWN = 100;

const iso = (time: number): string => new Date(time).toISOString();

export interface Sources {
  readonly library?: Library;
  /** Only a server knows of any. */
  readonly troubles?: Troubles;
}

/** Every workflow that has a schedule or a trigger, or is switched on. */
export async function listSchedules(
  workspace: Workspace,
  { library = workspace.project.library(), troubles }: Sources = {},
): Promise<ScheduleSummary[]> {
  const { switchboard } = await workspace.stores();
  const switches = await switchboard.list({ environment: workspace.environment.name });
  const on = new Map(switches.filter(({ on }) => on).map((current) => [current.workflow, current]));
  const duties = new Map<string, Duty>([...on].map(([name, { duty }]) => [name, { ...duty, missing: true }]));
  for (const { name, plan, problems } of library.all()) {
    const duty = dutyNow(plan && dutyOf(plan), problems.length > 0, on.get(name));
    if (duty && (on.has(name) || hasDuties(duty))) duties.set(name, duty);
  }
  const absence = await absenceOf("server", workspace);
  return [...duties]
    .sort(([a], [b]) => a.localeCompare(b, "en"))
    .map(([workflow, duty]) =>
      summarize(workspace, { workflow, duty, isOn: on.has(workflow), troubles, absence }, 1),
    );
}

export async function describeSchedule(
  workspace: Workspace,
  workflow: string,
  { library = workspace.project.library(), troubles }: Sources = {},
): Promise<ScheduleDetail> {
  const { switchboard } = await workspace.stores();
  const environment = workspace.environment.name;
  const current = await switchboard.get(environment, workflow);
  const [file] = current ? library.named(workflow) : library.check(workflow).workflows;
  const duty = file
    ? dutyNow(file.plan && dutyOf(file.plan), file.problems.length > 0, current)
    : current && ({ ...current.duty, missing: true } as const);
  if (!duty) throw new ProblemsError(file?.problems ?? []);
  const absence = await absenceOf("server", workspace);
  const skips = await switchboard.listSkips(environment, workflow, SKIPS_SHOWN);
  return {
    ...summarize(workspace, { workflow, duty, isOn: current?.on === true, troubles, absence }, TICKS_SHOWN),
    skipped: skips.flatMap((skip) => describeSkip(duty, skip) ?? []),
  };
}

/** While a file has problems, a server goes by what it last said. */
const dutyNow = (read: Duty | undefined, hasProblems: boolean, current?: Switch): Duty | undefined =>
  hasProblems && current ? current.duty : read;

export function previewTicks(
  { schedule, timezone: zone = "UTC", ...span }: TickQuery,
  now: number,
): TickPreview {
  const timezone = parseTimezone(zone);
  const [from, until] = [span.from, span.until].map((text) => (text ? parseTime(text, timezone) : undefined));
  const timetable = { schedule: parseSchedule(schedule), timezone, lifetime: { from, until } };
  return { timezone, next: firstOf(ticksIn(timetable, now), TICKS_SHOWN).map(iso) };
}

interface Subject {
  readonly workflow: string;
  readonly duty: Duty;
  readonly isOn: boolean;
  /** Of a server that could watch the environment's buckets. */
  readonly absence?: SquallError;
  readonly troubles?: Troubles;
}

function summarize({ environment, clock }: Workspace, subject: Subject, ticks: number): ScheduleSummary {
  const { workflow, duty, isOn } = subject;
  const name = { workflow, environment: environment.name };
  return {
    ...name,
    state: isOn ? stateOf(duty, clock.now()) : "off",
    schedule: duty.schedule,
    timezone: duty.timezone,
    next: firstOf(ticksIn(duty, clock.now()), ticks).map(iso),
    triggers: duty.triggers.map((trigger) =>
      describeTrigger({ ...name, trigger: trigger.name }, trigger, subject),
    ),
  };
}

function stateOf({ missing, active, lifetime }: Duty, now: number): ScheduleSummary["state"] {
  if (missing) return "missing";
  if (!active) return "inactive";
  return now < (lifetime.until ?? Infinity) ? "on" : "ended";
}

function describeTrigger(
  name: TriggerName,
  { source }: Trigger,
  { isOn, troubles, absence }: Subject,
): TriggerView {
  const view = { name: name.trigger, kind: source.kind, trouble: troubles?.of(triggerTitle(name)) };
  if (source.kind === "storage") {
    const trouble = isOn && absence ? explain(absence) : view.trouble;
    return { ...view, trouble, source: formatStorageUri(source.pattern) };
  }
  return { ...view, source: source.kind === "pubsub" ? source.subscription : webhookPath(name) };
}

/** By the schedule as it stands now, since those are the ticks that a backfill would run. */
function describeSkip(
  timetable: Timetable,
  { after, through, ...skip }: RecordedSkip,
): SkippedTicks | undefined {
  const ticks = firstOf(ticksIn(timetable, after, through), MOST_BACKFILL_TICKS + 1);
  const [first] = ticks;
  const last = ticks.length > MOST_BACKFILL_TICKS ? through : ticks.at(-1);
  return first && last ? { ...skip, first: iso(first), last: iso(last), count: ticks.length } : undefined;
}
