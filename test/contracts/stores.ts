import { describe } from "vitest";
import { alertsContract } from "./stores/alerts.ts";
import { entriesContract } from "./stores/entries.ts";
import { setUp } from "./stores/fixture.ts";
import { historyContract } from "./stores/history.ts";
import { metadataContract } from "./stores/metadata.ts";
import { queueContract } from "./stores/queue.ts";
import { steeringContract } from "./stores/steering.ts";
import { switchboardContract } from "./stores/switchboard.ts";
import { teamContract } from "./stores/team.ts";
import { upkeepContract } from "./stores/upkeep.ts";

const SUBJECTS = {
  entries: entriesContract,
  history: historyContract,
  queue: queueContract,
  switchboard: switchboardContract,
  alerts: alertsContract,
  steering: steeringContract,
  metadata: metadataContract,
  upkeep: upkeepContract,
  team: teamContract,
};

/** What the stores must do on every database. `open` takes a clock and gives fresh ones. */
export function storesContract(name, open) {
  for (const [subject, contract] of Object.entries(SUBJECTS)) {
    describe(`${name} ${subject}`, () => contract(() => setUp(open)));
  }
}
