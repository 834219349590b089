import { expect, test } from "vitest";
import { hasShared } from "../support/shared.ts";
import { replyFaults, requestFaults } from "./server/discovery.ts";

// Where this is skipped, no other test is held to the description either.
test.skipIf(!hasShared)("the test server holds requests and replies to Google's description", () => {
  expect(requestFaults({ name: "jobs.get", verb: "GET", query: { colour: "red" } })).toEqual([
    "jobs.get?colour is unknown",
  ]);
  expect(replyFaults("jobs.get", { id: 1 })).toEqual(["jobs.get reply.id is not of type string"]);
});
