import { cpSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import axe from "axe-core";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { start } from "../support/cli.ts";
import { writeFiles } from "../support/project.ts";
import { scratchFolder } from "../support/scratch.ts";
import { launchChromium } from "./chromium.ts";

const SAMPLES = fileURLToPath(new URL("../../samples", import.meta.url));

/** A copy of the sample project, with more files. */
export function sampleProject(files = {}) {
  const root = scratchFolder();
  cpSync(SAMPLES, root, { recursive: true });
  writeFiles(root, files);
  return root;
}

/**
 * Starts one browser for the calling file. `open(root)` serves that project from dist/ and shows it in a tab.
 * A test fails if its page throws, breaks the content security policy or asks another origin for anything.
 */
export function useStudio() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());

  return async function open(root, { path = "/", colorScheme = "light", timezoneId } = {}) {
    const server = start(root, ["serve", "--port", "0"]);
    const context = await browser.newContext({
      viewport: { width: 1366, height: 768 },
      reducedMotion: "reduce",
      colorScheme,
      timezoneId,
    });
    const faults = [];
    onTestFinished(async () => {
      await context.close();
      server.child.kill();
      await server.ended;
      expect(faults).toEqual([]);
    });
    const link = new URL(/http:\S+/.exec((await server.said("token=")).stdout)[0]);
    context.on("request", (request) => {
      if (new URL(request.url()).origin !== link.origin) faults.push(`Asked for ${request.url()}`);
    });
    context.setDefaultTimeout(30_000);
    context.on("weberror", (fault) => faults.push(fault.error().stack));
    context.on("console", (line) => /Content Security Policy/.test(line.text()) && faults.push(line.text()));

    const page = await context.newPage();
    const first = new URL(path, link);
    first.searchParams.set("token", link.searchParams.get("token"));
    await page.goto(first.href);
    return { page, origin: link.origin, visit: (next) => page.goto(link.origin + next) };
  };
}

const SCHEMES = process.env.SQUALL_LONG || process.env.SQUALL_SHOTS ? ["dark", "light"] : ["light"];

/** Holds the page to axe; with SQUALL_LONG=1, in both themes. SQUALL_SHOTS=FOLDER also keeps pictures of both. */
export async function audit(page, name) {
  // Loading axe takes longer than running it, so a document gets it once.
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  for (const colorScheme of SCHEMES) {
    await page.emulateMedia({ colorScheme });
    await page.locator(`html[data-mantine-color-scheme=${colorScheme}]`).waitFor();
    // A colour is judged once it has stopped fading. Spinners never stop.
    await page.evaluate(() => {
      for (const animation of document.getAnimations())
        if (animation instanceof CSSTransition) animation.finish();
    });
    if (process.env.SQUALL_SHOTS) {
      await page.screenshot({ path: join(process.env.SQUALL_SHOTS, `${name}-${colorScheme}.png`) });
    }
    // Only contrast differs between the themes.
    const rules = colorScheme === "dark" ? { runOnly: ["color-contrast"] } : {};
    const violations = await page.evaluate(async (options) => (await window.axe.run(options)).violations, {
      resultTypes: ["violations"],
      ...rules,
    });
    const serious = violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) =>
        nodes.map(({ html, failureSummary }) => `${id}: ${html}\n${failureSummary}`),
      );
    expect.soft(serious, `${name}, ${colorScheme}`).toEqual([]);
  }
}
