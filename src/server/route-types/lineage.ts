import type { Lineage, LineageFocus, LineageSearch } from "../../model/lineage.ts";

export interface LineageRoutes {
  "GET /api/lineage": { query: LineageFocus; reply: Lineage };
  "GET /api/lineage/search": { query: { text?: string }; reply: LineageSearch };
}
