import { BaseSequencer } from "vitest/node";

/** They take far longer than their size suggests, mostly in waiting. */
const LONG =
  /workers\/chaos|journal\/(stores|stalls)|two-servers|cli\/crash|contract|conformance|manual\/(follow|examples)/;

/** With no earlier run to go by, Vitest starts the largest files first. A long one that started last would run alone. */
export class LongFirst extends BaseSequencer {
  async sort(files) {
    const isLong = ({ moduleId }) => Number(LONG.test(moduleId));
    return (await super.sort(files)).sort((a, b) => isLong(b) - isLong(a));
  }
}
