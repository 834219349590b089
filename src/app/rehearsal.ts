import type { Plan, Task } from "../compile/plan.ts";
import { NotKnownYet } from "../compile/resolve.ts";
import { BUILT_INS, ITERATION_ID, magicNames, PREVIOUS_TIME, TASK_ID } from "../expression/built-ins.ts";
import type { Lookup } from "../expression/template.ts";
import { elementsOf } from "../model/array-value.ts";
import { type DataType, isNumeric, type Schema } from "../model/data-type.ts";
import type { Environment } from "../model/environment.ts";
import { accept, emptyValue, type Parameter } from "../model/parameter.ts";
import { type Cell, integerValue, recordValue, stringValue, type Value } from "../model/value.ts";

const TEMPORARY_DATASET = "_temporary";

const STAND_INS: Partial<Record<DataType["kind"], Cell>> = {
  BOOL: "true",
  STRING: "1",
  DATE: "2016-02-29",
  TIME: "06:00:00",
  DATETIME: "2016-02-29T06:00:00",
  TIMESTAMP: "2016-02-29 06:00:00",
  ARRAY: [],
};

function standIn(type: DataType): Value {
  if (type.kind === "STRUCT")
    return recordValue(
      type.fields,
      type.fields.map((field) => standIn(field.type).cell),
    );
  return { type, cell: isNumeric(type) ? "1" : (STAND_INS[type.kind] ?? null) };
}

/** What can be known of a run's values and tables without running it, taken task by task in file order. */
export class Rehearsal {
  /** Undefined for a parameter that is set to something of unknown shape. */
  private readonly assigned = new Map<string, Value | undefined>();
  private readonly schemas = new Map<string, Schema>();
  private readonly expectedTables = [TEMPORARY_DATASET];

  constructor(
    private readonly plan: Plan,
    private readonly environment: Environment,
    private readonly time: number,
  ) {}

  lookupFor(task: Task): { lookup: Lookup; usedStandIn(): boolean } {
    let used = false;
    const lookup: Lookup = (name) => {
      const parameter = this.plan.parameters.get(name);
      const real = this.assigned.has(name) ? undefined : this.startingValue(name, task, parameter);
      if (real && real.cell !== null) return { value: real, parameter };
      used = true;
      const value = this.assigned.get(name) ?? (parameter && standInFor(parameter));
      if (!value) throw new NotKnownYet(`${name} has no value before the run.`);
      return { value, parameter };
    };
    return { lookup, usedStandIn: () => used };
  }

  forget(name: string): void {
    this.assigned.set(name, undefined);
  }

  assignRow(name: string, schema: Schema): void {
    const isRecord = (this.plan.parameters.get(name)?.type ?? "record") === "record";
    if (isRecord) this.assigned.set(name, standIn({ kind: "STRUCT", fields: schema }));
  }

  assignItem(name: string, items: Value): void {
    this.assigned.set(name, elementsOf(items)[0]);
  }

  /** With no name, the task's temporary table. */
  createTable(task: Task, name: string | undefined, schema: Schema): void {
    const table = name ?? `${this.environment.project}:${TEMPORARY_DATASET}.${task.name}`;
    this.schemas.set(table, schema);
    this.assigned.set(magicNames(task.name).output, stringValue(table));
  }

  schemaOf(table: string): Schema | undefined {
    return this.schemas.get(table);
  }

  expectTable(name: string): void {
    this.expectedTables.push(name);
  }

  expectAnyTable(): void {
    this.expectTable("");
  }

  /** Takes the warehouse's message about a missing table. */
  mayExistLater(message: string): boolean {
    return this.expectedTables.some((name) => message.includes(name));
  }

  private startingValue(name: string, task: Task, parameter?: Parameter): Value | undefined {
    const { plan, time } = this;
    if (parameter) {
      const given = this.environment.parameters.get(name);
      return given ? accept(parameter, given) : parameter.value;
    }
    if (name === TASK_ID) return stringValue(task.name);
    if (name === ITERATION_ID || name === PREVIOUS_TIME) return integerValue(1);
    const { timezone, schedule, granularity } = plan;
    return BUILT_INS.get(name)?.({ workflow: plan.name, number: 1, timezone, time, schedule, granularity });
  }
}

function standInFor({ type, choices }: Parameter): Value | undefined {
  if (type === "record" || type === "sql") return undefined;
  const value = standIn(emptyValue(type).type);
  return { ...value, cell: choices?.[0] ?? value.cell };
}
