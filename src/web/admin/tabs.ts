import type { ComponentType } from "react";
import { PeopleTab } from "./people-tab.tsx";

interface AdminTab {
  /** Under /admin. Paths below it are the tab's own. */
  readonly path: string;
  readonly label: string;
  readonly Content: ComponentType;
}

export const ADMIN_TABS: readonly AdminTab[] = [{ path: "people", label: "People", Content: PeopleTab }];
