import { storesContract } from "../contracts/stores.ts";
import { PLACES, storesAt } from "../support/postgres.ts";

for (const [name, emptyPlace] of Object.entries(PLACES)) {
  storesContract(name, async (clock) => storesAt(await emptyPlace(), clock));
}
