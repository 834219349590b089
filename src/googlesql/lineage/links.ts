import { formatTableName } from "../../model/table-name.ts";

/** A column of a table or a variable. With no column, it stands for which rows there are. */
export interface Spot {
  readonly holder: string;
  readonly column?: string;
}

/** `value`: what `to` holds is worked out from `from`. `rows`: `from` picks, joins, groups or orders rows. */
export type Role = "value" | "rows";

export interface Source {
  readonly from: Spot;
  readonly role: Role;
}

export interface Link extends Source {
  readonly to: Spot;
}

export const keyOf = ({ holder, column }: Spot): string =>
  JSON.stringify([holder, column?.toLowerCase() ?? null]);

export function tableHolder(path: readonly string[]): string {
  const [project = "", dataset = "", ...rest] = path;
  return formatTableName({ project, dataset, table: rest.join(".") });
}

/** No table's name starts so. */
export const variableHolder = (name: string): string => `@${name.toLowerCase()}`;

export const isVariable = (holder: string): boolean => holder.startsWith("@");
