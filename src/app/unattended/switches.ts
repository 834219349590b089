import type { Plan } from "../../compile/plan.ts";
import { UsageError } from "../../model/errors.ts";
import type { Switch, Switchboard } from "../../ports/switchboard.ts";
import { type Move, turnOff, turnOn } from "../../schedule/switch.ts";
import { isInLifetime } from "../../schedule/timetable.ts";
import { refuseIfArchived } from "../project/archive.ts";
import type { Studio } from "../studio/studio.ts";
import type { Workspace } from "../workspace.ts";
import { stampedDuty } from "./duties.ts";
import { noteWhatIsThere } from "./storage-watch.ts";

type Name = Pick<Switch, "environment" | "workflow">;

export const hasDuties = ({
  schedule,
  triggers,
  alerts,
}: Pick<Plan, "schedule" | "triggers" | "alerts">): boolean =>
  schedule !== undefined || triggers.length > 0 || alerts?.expectBy !== undefined;

/** From now on a server starts them, in this environment. All are checked before any is switched. */
export async function switchOn(workspace: Workspace, workflows: readonly string[]): Promise<void> {
  const { project, environment, clock } = workspace;
  const { switchboard, metadata } = await workspace.stores();
  const library = project.library();
  const plans = workflows.map((workflow) => library.load(workflow).plan);
  for (const plan of plans) {
    await refuseIfArchived(metadata, plan.name);
    if (!hasDuties(plan)) {
      throw new UsageError(
        `${plan.name} has nothing to switch on.`,
        "Give it a schedule_interval or triggers.",
      );
    }
  }
  for (const plan of plans) {
    const name = { environment: environment.name, workflow: plan.name };
    const duty = stampedDuty(project, plan);
    const isOn = (await switchboard.get(name.environment, name.workflow))?.on;
    if (!isOn && isInLifetime(duty.lifetime, clock.now())) {
      for (const { name: trigger, source } of duty.triggers)
        if (source.kind === "storage") await noteWhatIsThere(workspace, { ...name, trigger }, source);
    }
    await change(switchboard, name, (before) =>
      before?.on ? undefined : turnOn(name, before, duty, clock.now()),
    );
  }
}

/** Runs that have started go on. Those of its ticks that still wait are cancelled. */
export async function switchOff(workspace: Workspace, workflow: string): Promise<void> {
  const stores = await workspace.stores();
  const name = { environment: workspace.environment.name, workflow };
  // A switch can be turned off whatever has become of its file, but a misspelt name must not pass for success.
  if (!(await stores.switchboard.get(name.environment, workflow)))
    workspace.project.library().check(workflow);
  await turnOffIn({ stores, clock: workspace.clock }, name);
}

export async function switchOffEverywhere(studio: Studio, workflow: string): Promise<void> {
  for (const name of await studio.stores.switchboard.list({ workflow })) await turnOffIn(studio, name);
}

/** The new name goes on from the tick that the old one had reached. */
export async function moveSwitches(
  { stores, clock }: Studio,
  workflow: string,
  newName: string,
): Promise<void> {
  for (const old of await stores.switchboard.list({ workflow })) {
    const name = { environment: old.environment, workflow: newName };
    let moved = old;
    await change(stores.switchboard, old, (before = old) => {
      moved = before;
      return turnOff(before, clock.now());
    });
    await change(stores.switchboard, name, (before) => ({
      to: { ...moved, ...name, version: before?.version, duty: { ...moved.duty, stamp: "" } },
      ticks: [],
    }));
  }
}

async function turnOffIn({ stores, clock }: Pick<Studio, "stores" | "clock">, name: Name): Promise<void> {
  await change(stores.switchboard, name, (before) => (before?.on ? turnOff(before, clock.now()) : undefined));
  await stores.queue.cancelWaiting(name.environment, name.workflow);
}

/** Decides again whenever a scheduler has moved the switch in between. */
async function change(
  switchboard: Switchboard,
  { environment, workflow }: Name,
  decide: (before?: Switch) => Move | undefined,
): Promise<void> {
  for (;;) {
    const move = decide(await switchboard.get(environment, workflow));
    if (!move || (await switchboard.apply([{ ...move, runs: [] }])).length > 0) return;
  }
}
