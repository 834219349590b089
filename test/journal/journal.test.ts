import { journalContract } from "../contracts/journal.ts";
import { PLACES, storesAt } from "../support/postgres.ts";

for (const [name, emptyPlace] of Object.entries(PLACES)) {
  journalContract(name, async (clock) => {
    const place = await emptyPlace();
    return { ...storesAt(place, clock), place };
  });
}
