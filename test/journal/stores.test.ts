import { storesContract } from "../contracts/stores.ts";
import { PLACES } from "../support/postgres.ts";

for (const [name, emptyPlace] of Object.entries(PLACES)) storesContract(name, emptyPlace);
