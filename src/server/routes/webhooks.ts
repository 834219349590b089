import { Hono } from "hono";
import type { Studio } from "../../app/studio/studio.ts";
import { isWebhookKey, receiveWebhook } from "../../app/unattended/webhooks.ts";
import { readEvent } from "../bodies.ts";
import { bearerOf } from "../guards.ts";
import { Refusal } from "../refusals.ts";

/** Where senders put an event's ID: by convention, in Standard Webhooks, in CloudEvents, and at GitHub. */
const ID_HEADERS = ["idempotency-key", "webhook-id", "ce-id", "x-github-delivery"];

export const webhooks = (studio: Studio): Hono =>
  new Hono().post("/hooks/:environment/:workflow/:trigger", async (context) => {
    const { req } = context;
    const name = req.param();
    if (!(await isWebhookKey(studio, name, bearerOf(context) ?? req.query("key") ?? ""))) {
      context.header("WWW-Authenticate", "Bearer");
      throw new Refusal(
        401,
        "This needs the webhook's key.",
        "Get it with: squall trigger key WORKFLOW TRIGGER",
      );
    }
    await studio.project.refresh();
    const id = ID_HEADERS.map((header) => req.header(header)).find(Boolean);
    const delivery = await receiveWebhook(studio, name, { id, body: await readEvent(context) });
    studio.worker.wake();
    return context.json(delivery, delivery.duplicate ? 200 : 202);
  });
