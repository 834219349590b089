import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { changeAccount } from "../../src/app/accounts/accounts.ts";
import { startProvider } from "../accounts/provider.ts";
import { PASSWORD } from "../accounts/support.ts";
import { clientOf, queryWorkflow } from "../server/client.ts";
import { serveTeam } from "../server/team.ts";
import { launchChromium } from "./chromium.ts";
import { button, dialog, field, fileOf, retype, save } from "./editor-page.ts";
import { audit } from "./studio.ts";

let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());

/** A team with a provider, and a tab in which nobody is signed in. */
async function open(path) {
  const provider = await startProvider({ analyst: { email: "analyst@example.com", email_verified: true } });
  const team = await serveTeam(
    { "workflows/report.yml": queryWorkflow("report") },
    {
      accounts: { admin: "admin", analyst: { role: "developer", email: "analyst@example.com" } },
      provider: { ...provider.settings, name: "Example" },
    },
  );
  provider.register(team.origin);
  await changeAccount(team, "admin", { password: PASSWORD });
  const context = await browser.newContext({
    viewport: { width: 1366, height: 768 },
    reducedMotion: "reduce",
  });
  const faults = [];
  context.setDefaultTimeout(30_000);
  context.on("weberror", (fault) => faults.push(fault.error().stack));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  const page = await context.newPage();
  await page.goto(team.origin + path);
  return { ...team, page };
}

async function signIn(page, name, password) {
  await field(page, "Name or email").fill(name);
  await field(page, "Password").fill(password);
  await page.keyboard.press("Enter");
}

async function atProvider(page, subject) {
  await field(page, "Subject").fill(subject);
  await page.keyboard.press("Enter");
}

async function choose(page, menu, item) {
  await button(page, menu).click();
  await page.getByRole("menuitem", { name: item }).click();
}

test("an admin signs in, looks after people and tokens, and signs out", async () => {
  const { page, origin, stores } = await open("/admin/people");
  await signIn(page, "admin", "wrong");
  await page.getByText("The name or the password is wrong.").waitFor();
  await audit(page, "sign-in");
  await signIn(page, "admin", PASSWORD);

  await button(page, "Add Person").click();
  await field(dialog(page), "Name").fill("trainee");
  await field(dialog(page), "Password").fill(PASSWORD);
  await audit(page, "add-person");
  await page.context().clearCookies();
  await button(page, "Add").click();
  await page.getByText("Your session has ended.").waitFor();
  expect(await dialog(page).isVisible()).toBe(false);
  await page.getByRole("textbox", { name: "Name or email" }).fill("admin");
  await page.keyboard.press("Tab");
  await page.keyboard.type(`${PASSWORD}\n`);
  await button(page, "Add").click();
  await choose(page, "Change trainee", "Change role");
  await field(dialog(page), "Role").selectOption("editor");
  await button(page, "Change").click();
  await page.getByRole("row", { name: "trainee editor" }).waitFor();
  await choose(page, "Change trainee", "Disable");
  await button(page, "Disable").click();
  await page.getByText("Disabled", { exact: true }).waitFor();
  expect(await stores.accounts.find("trainee")).toMatchObject({ role: "editor", disabled: true });
  await audit(page, "people");

  await button(page, "Add Service Identity").click();
  await field(dialog(page), "Name").fill("robot");
  await button(page, "Add").click();
  await button(page, "Make a Token").click();
  await field(dialog(page), "Name").fill("nightly");
  await button(page, "Make").click();
  const robot = clientOf({ origin, token: await field(page, "Token").inputValue() });
  await audit(page, "new-token");
  expect((await robot.get("/api/session")).account.name).toBe("robot");
  await button(page, "Done").click();
  await button(page, "Revoke nightly").click();
  await button(page, "Revoke").click();
  await page.getByText("There are none.").waitFor();
  expect((await robot.call("GET", "/api/runs")).status).toBe(401);

  await choose(page, "Signed in as admin", "Account");
  await button(page, "Change Password").click();
  await field(page, "Current password").fill(PASSWORD);
  for (const name of ["New password", "New password again"])
    await field(page, name).fill("a new long password");
  await button(page, "Change").click();
  await page.getByText("Your password is changed").waitFor();
  await choose(page, "Signed in as admin", "Sign out");
  await signIn(page, "admin", "a new long password");
  await button(page, "Signed in as admin").waitFor();
});

test("the provider leads back to the wanted page, and a session that ends there loses no edit", async () => {
  const { page, origin, root, stores } = await open("/workflows/report");
  const providerButton = page.getByRole("link", { name: "Sign in with Example" });
  await providerButton.click();
  await atProvider(page, "stranger");
  await page.getByText("The provider has not verified your email").waitFor();
  await page.context().clearCookies();
  await providerButton.click();
  await atProvider(page, "analyst");
  await retype(field(page, "Description"), "Typed before the end");
  await retype(page.locator(".cm-content", { hasText: "SELECT" }), "SELECT 2 AS n");
  expect(page.url()).toBe(`${origin}/workflows/report`);

  for (const disabled of [true, false]) await stores.accounts.change("analyst", { disabled });
  await page.getByText("Your session has ended.").waitFor();
  expect(await field(page, "Description").isVisible()).toBe(false);
  const [other] = await Promise.all([page.context().waitForEvent("page"), providerButton.click()]);
  await button(other, "Signed in as analyst").waitFor();
  await other.close();
  // As a browser says when one comes back to the tab.
  await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange", { bubbles: true })));
  await page.locator(".cm-content", { hasText: "SELECT 2 AS n" }).waitFor();
  await save(page);
  expect(fileOf(root, "report")).toMatch(/Typed before the end.*SELECT 2 AS n/s);
});
