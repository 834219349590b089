import type { EnvironmentSettings } from "../../compile/project-settings.ts";
import { Names } from "../../expression/names.ts";
import type { Schema } from "../../model/data-type.ts";
import { formatTableName, type TableName } from "../../model/table-name.ts";
import { type DataServices, openLocalServices } from "../data-services.ts";

/** The schemas that the project's files give. A seed is loaded once for all tests, in a warehouse of its own. */
export class KnownSchemas {
  private seeds?: Promise<DataServices>;

  constructor(
    private readonly environment: EnvironmentSettings,
    private readonly directory: string,
  ) {}

  async of(table: TableName): Promise<Schema | undefined> {
    const { environment, directory } = this;
    const names = new Names(environment);
    const isSeed = environment.tables.some(
      (seed) => formatTableName(names.table(formatTableName(seed.table))) === formatTableName(table),
    );
    if (!isSeed) return undefined;
    this.seeds ??= openLocalServices({ environment, names, directory });
    return (await (await this.seeds).warehouse.describeTable(table))?.schema;
  }

  async close(): Promise<void> {
    await (await this.seeds)?.warehouse.close();
  }
}
