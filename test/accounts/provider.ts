import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";
import { onTestFinished } from "vitest";

const KEY = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
const FORM =
  '<!doctype html><title>Provider</title><form method="post"><input name="subject" aria-label="Subject">';

/**
 * A real OpenID provider on loopback, where `people` gives each subject's claims. Its page asks only for the subject.
 * Start Squall with `settings`, and then `register` its origin. It is on localhost, another site than 127.0.0.1.
 */
export async function startProvider(people, configuration = {}) {
  const http = createServer();
  await once(http.listen(0, "localhost"), "listening");
  const stop = () => http.close().closeAllConnections();
  onTestFinished(stop);
  const settings = {
    issuer: `http://localhost:${http.address().port}`,
    clientId: "squall",
    clientSecret: "the secret of the client",
  };

  function register(origin) {
    const provider = new Provider(settings.issuer, {
      clients: [
        {
          client_id: settings.clientId,
          client_secret: settings.clientSecret,
          redirect_uris: [`${origin}/sign-in/callback`],
        },
      ],
      jwks: { keys: [KEY] },
      cookies: { keys: ["test"] },
      pkce: { required: () => true },
      claims: { email: ["email", "email_verified", "owns_domain"] },
      features: { devInteractions: { enabled: false } },
      ttl: { AccessToken: 600, IdToken: 600, Interaction: 600, Session: 600, Grant: 600 },
      findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...people[sub] }) }),
      ...configuration,
    });
    const answer = provider.callback();
    http.on("request", async (request, response) => {
      if (!request.url.startsWith("/interaction/")) return answer(request, response);
      if (request.method === "GET") return response.setHeader("content-type", "text/html").end(FORM);
      const accountId = new URLSearchParams(await text(request)).get("subject");
      const grant = new provider.Grant({ accountId, clientId: settings.clientId });
      grant.addOIDCScope("openid email");
      const approved = { login: { accountId }, consent: { grantId: await grant.save() } };
      return provider.interactionFinished(
        request,
        response,
        accountId ? approved : { error: "access_denied" },
      );
    });
  }
  return { settings, register, stop };
}

/** Goes from Squall to the provider as a new browser would. Gives the way back, and the cookie that Squall left. */
export async function visitProvider(origin, subject, next = "/") {
  const jar = new Map();
  async function step(url, init) {
    const headers = { cookie: [...jar.values()].join("; ") };
    const response = await fetch(url, { ...init, headers, redirect: "manual" });
    for (const line of response.headers.getSetCookie()) jar.set(line.split("=")[0], line.split(";")[0]);
    return new URL(response.headers.get("location"), url);
  }
  const request = await step(`${origin}/sign-in/provider?${new URLSearchParams({ next })}`);
  const cookie = jar.get("squall_sign_in");
  const back = await step(
    await step(await step(request), { method: "POST", body: new URLSearchParams({ subject }) }),
  );
  return { request, back, cookie };
}
