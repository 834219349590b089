import type { LineageFocus } from "../../model/lineage.ts";

export function lineageLink(focus: LineageFocus): string {
  const given = Object.entries(focus).filter(([, value]) => value !== undefined);
  return `/lineage?${new URLSearchParams(given)}`;
}
