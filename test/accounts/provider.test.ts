import { expect, test } from "vitest";
import { serve } from "../server/client.ts";
import { serveTeam } from "../server/team.ts";
import { freshDatabase } from "../support/postgres.ts";
import { startProvider, visitProvider } from "./provider.ts";
import { ask } from "./support.ts";

const PEOPLE = {
  analyst: { email: "analyst@example.com", email_verified: true },
  impostor: { email: "analyst@example.com", email_verified: false, owns_domain: false },
  silent: { email: "analyst@example.com", owns_domain: true },
  newcomer: { email: "newcomer@example.com", email_verified: true },
};

async function setUp({ settings, configuration, ...options } = {}) {
  const provider = await startProvider(PEOPLE, configuration);
  const notices = [];
  const accounts = { admin: "admin", analyst: { role: "editor", email: "analyst@example.com" } };
  const onNotice = (message) => notices.push(message);
  const team = await serveTeam(
    {},
    { accounts, onNotice, provider: { ...provider.settings, ...settings }, ...options },
  );
  provider.register(team.origin);

  /** Where the browser ends, and who it then is. */
  async function comeBack({ back, cookie = "" }, origin = team.origin) {
    const headers = { cookie, "sec-fetch-site": "cross-site" };
    const reply = await ask(origin, `GET ${back.pathname}${back.search}`, { headers });
    const session = await ask(team.origin, "GET /api/session", { headers: { cookie: reply.cookie } });
    return [reply.headers.location.replace(team.origin, ""), JSON.parse(session.text).account?.name];
  }
  const visit = (subject, next) => visitProvider(team.origin, subject, next);
  const signIn = async (subject, next) => comeBack(await visit(subject, next));
  return { ...team, provider, notices, visit, comeBack, signIn };
}

test("only someone whom an admin has added gets in, and only with a verified email", async () => {
  const { signIn } = await setUp();
  expect(await signIn("impostor")).toEqual(["/?refused=unverified", undefined]);
  expect(await signIn("silent")).toEqual(["/?refused=unverified", undefined]);
  expect(await signIn("newcomer")).toEqual(["/?refused=unknown", undefined]);
  expect(await signIn("")).toEqual(["/?refused=failed", undefined]);
  expect(await signIn("analyst", "/history?status=failed#top")).toEqual([
    "/history?status=failed#top",
    "analyst",
  ]);
  for (const next of [
    "//other.example",
    "https://other.example",
    "/\\other.example",
    "javascript:1",
    "/sign-in/provider",
  ])
    expect(await signIn("analyst", next)).toEqual(["/", "analyst"]);
});

test("an answer counts once, and only with its own state, nonce and verifier", async () => {
  const { visit, comeBack, notices } = await setUp();
  const altered = ({ back, cookie }, field) => {
    const held = new URLSearchParams(Buffer.from(cookie.split("=")[1], "base64url").toString());
    held.set(field, "x".repeat(43));
    return { back, cookie: `squall_sign_in=${Buffer.from(`${held}`).toString("base64url")}` };
  };
  const trip = await visit("analyst");
  expect(trip.request.searchParams.get("code_challenge_method")).toBe("S256");
  for (const foreign of [{ back: trip.back }, altered(trip, "state")])
    expect(await comeBack(foreign)).toEqual(["/?refused=stale", undefined]);
  expect(await comeBack(trip)).toEqual(["/", "analyst"]);
  for (const bad of [
    trip,
    altered(await visit("analyst"), "nonce"),
    altered(await visit("analyst"), "verifier"),
  ])
    expect(await comeBack(bad)).toEqual(["/?refused=failed", undefined]);
  expect(notices.join("\n")).toMatch(/invalid_grant.*\n.*nonce.*\n.*invalid_grant/);
});

test("an allowed domain adds people, and any server takes the provider's answer", async () => {
  const state = await freshDatabase();
  const settings = { domains: ["example.com"], role: "editor" };
  const first = await setUp({ ...state, settings, configuration: { conformIdTokenClaims: false } });
  const provider = { ...first.provider.settings, ...settings };
  const second = await serve({}, { ...state, provider, site: first.origin });
  expect(await first.comeBack(await first.visit("newcomer"), second.origin)).toEqual([
    "/",
    "newcomer@example.com",
  ]);
  expect((await first.stores.accounts.find("newcomer@example.com")).role).toBe("editor");
});

test("another claim can vouch for the email, and a provider that is down is reported", async () => {
  const { signIn, provider, origin, notices } = await setUp({ settings: { verifiedClaim: "owns_domain" } });
  expect(await signIn("impostor")).toEqual(["/?refused=unverified", undefined]);
  expect(await signIn("silent")).toEqual(["/", "analyst"]);
  provider.stop();
  expect((await ask(origin, "GET /sign-in/provider")).headers.location).toBe(`${origin}/?refused=failed`);
  expect(notices.at(-1)).toContain(`A sign-in through ${provider.settings.issuer} failed`);
});
