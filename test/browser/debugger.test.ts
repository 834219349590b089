import { expect, test } from "vitest";
import { button, chooseAction, dialog, runResult, task } from "./editor-page.ts";
import { audit, sampleProject, useStudio } from "./studio.ts";

const open = useStudio();

test("steps through a loop and a child, and runs one of their tasks alone", async () => {
  const { page, visit } = await open(sampleProject(), { path: "/workflows/quickstart_003" });
  const panel = page.getByRole("region", { name: "Debugger" });
  const part = (name) => panel.getByRole("region", { name });
  const parameter = (name) => part("Parameters").getByRole("listitem", { name, exact: true });
  const textOf = async (locator) => (await locator.innerText()).replace(/\s+/g, " ");
  const says = (text) => panel.getByRole("status").getByText(text, { exact: true }).waitFor();
  async function step(how, text) {
    await (/F\d/.test(how) ? page.keyboard.press(how) : button(panel, how).click());
    await says(text);
  }

  await button(task(page, "for_each_month"), "Breakpoint on for_each_month").click();
  await button(page, "Debug").click();
  await says("Paused before get_months");
  expect(await textOf(part("Arguments"))).toContain("GENERATE_ARRAY(1, 3)");
  await step("F8", "Paused before for_each_month: breakpoint");
  expect(await textOf(parameter("var_get_months_output"))).toContain("changed");

  await step("F11", "Paused before get_data_for_month");
  await task(page, "get_data_for_month").locator("[aria-current=step]").waitFor();
  await parameter("var_iterate_month").locator("summary").click();
  await parameter("var_iterate_month").getByText("month 01").waitFor();
  await audit(page, "debugger-loop");

  await step("Step Into", "Paused before validate_reporting_year");
  expect(await textOf(part("Call stack").getByRole("list"))).toBe(
    "quickstart_003 for_each_month · item 1 get_data_for_month quickstart_002 validate_reporting_year",
  );
  await button(panel, "Step Over").dblclick({ delay: 80 });
  await says("Paused before validate_reporting_month");
  await button(panel, "Watch var_date_range").click();
  await panel.getByRole("button", { name: "Watch var_date_range", pressed: true }).waitFor();
  await step("Continue", "Paused before get_top_candidates: var_date_range changed");
  expect(await textOf(parameter("var_date_range"))).toMatch(/20160101.*20160131.*changed/);
  expect(await textOf(part("Arguments"))).toContain("myProject:myDataset.topCandidates_201601");
  await audit(page, "debugger-child");

  await page.reload();
  await says("Paused before get_top_candidates: var_date_range changed");
  await button(panel, "Watch var_date_range").click();
  await panel.getByRole("button", { name: "Watch var_date_range", pressed: false }).waitFor();
  await page.getByRole("tab", { name: "Graph" }).click();
  await step("Shift+F11", "Paused before get_data_for_month");
  expect(await textOf(parameter("var_iterationid"))).toBe("var_iterationid 2 changed");
  await page.locator(".react-flow [aria-current=step]").waitFor();
  await audit(page, "debugger-graph");
  await page.keyboard.press("F10");
  await parameter("var_iterationid").getByText("3").waitFor();

  await page.getByRole("tab", { name: "YAML" }).click();
  await page.locator(".cm-gutter").first().locator(".cm-gutterElement").last().click();
  await panel.getByRole("button", { name: "Breakpoint on get_data_for_month", pressed: true }).waitFor();
  await audit(page, "debugger-yaml");
  await button(panel, "Stop").click();
  expect(await runResult(page)).toContain("Cancelled");

  await page.getByRole("tab", { name: "Form" }).click();
  await chooseAction(page, "get_data_for_month", "Run this task alone");
  expect(await textOf(dialog(page))).toContain("for_each_month[2]/get_data_for_month");
  await button(dialog(page), "Run alone").click();
  await page.getByRole("status", { name: "Run result" }).getByText("topCandidates_201602.csv").waitFor();

  await visit("/history?workflow=quickstart_003");
  const first = await page
    .getByRole("link", { name: /quickstart_003/ })
    .last()
    .getAttribute("href");
  await visit(`${first}?task=for_each_month[1]/get_data_for_month`);
  await button(page, "Run this task alone").waitFor();
  await audit(page, "alone-entry");
  await button(page, "Run this task alone").click();
  await button(dialog(page), "Run alone").click();
  await page
    .getByText("One task alone: for_each_month[1]/get_data_for_month, with the values of run #1")
    .waitFor();
  await page.getByRole("status").getByText("Succeeded").waitFor();
  await audit(page, "alone-run");
});
