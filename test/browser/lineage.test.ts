import { expect, test } from "vitest";
import { SALES } from "../lineage/project.ts";
import { makeProject, writeFiles } from "../support/project.ts";
import { audit, useStudio } from "./studio.ts";

const open = useStudio();

const TIDY = `
  name: tidy
  tasks:
    clean:
      function: script.run
      args: { language: python, code: return 1 }`;

test("a column is followed across two workflows, to the task that would break", async () => {
  const root = makeProject({ ...SALES, "workflows/tidy.yml": TIDY });
  const { page, visit } = await open(root);
  const card = (name) => page.getByRole("region", { name, exact: true });
  const column = (table, name) => card(table).getByRole("link", { name, exact: true });
  const marked = (mark) => page.locator(`a[data-mark=${mark}]`).allInnerTexts();
  const [fedBy, breaks] = [card("Fed by"), card("Breaks if it changes")];

  await page.getByRole("navigation", { name: "Main menu" }).getByRole("link", { name: "Lineage" }).click();
  await page.getByRole("link", { name: "monthly_*.csv" }).waitFor();
  await page.getByText("Not traced").click();
  await page.getByText("it runs Python").waitFor();
  await audit(page, "lineage-overview");

  await page.getByRole("combobox", { name: "Find a table or column" }).fill("raw.orders");
  await page.keyboard.press("Enter");
  await card("gs://reports/monthly_*.csv").waitFor();
  await audit(page, "lineage-table");

  await column("raw.orders", "amount").click();
  await breaks.getByText("sales.daily.revenue → finance.monthly.total").waitFor();
  expect(await marked("value")).toEqual(["amount", "revenue", "total", "total"]);
  expect(await page.locator("path[data-mark=value]").count()).toBe(3);

  // From the middle, by keyboard: both directions show, and the keyboard keeps its place.
  await column("sales.daily", "revenue").press("Enter");
  await fedBy.getByText("raw.orders.amount → sales.daily.revenue").waitFor();
  expect(await page.locator(":focus").innerText()).toBe("revenue");
  expect(await marked("shapes")).toEqual(expect.arrayContaining(["status", "customer_id"]));
  expect(await marked("shapes")).not.toContain("note");
  await audit(page, "lineage-column");

  await page.reload();
  await page.getByRole("heading", { name: "daily.revenue" }).waitFor();
  const more = SALES["workflows/month_end.yml"]
    .replace("month_end", "year_end")
    .replace(/monthly/g, "yearly");
  writeFiles(root, { "workflows/year_end.yml": more });
  await breaks.getByRole("link", { name: "year_end › total" }).waitFor();

  await breaks.getByRole("link", { name: "month_end › total" }).click();
  await page.waitForURL("**/workflows/month_end?task=total");
  await page.getByRole("button", { name: "More for month_end" }).click();
  await page.getByRole("menuitem", { name: "Lineage" }).click();
  await fedBy.getByRole("link", { name: "daily_sales › summarise" }).waitFor();
  await audit(page, "lineage-workflow");

  await visit("/data/table/raw.customers");
  await page.getByRole("main").getByRole("link", { name: "Lineage" }).click();
  await page.getByRole("combobox", { name: "Find a table or column" }).fill("coun");
  await page.getByRole("option", { name: "daily.country" }).waitFor();
  await audit(page, "lineage-search");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "customers.country" }).waitFor();

  await visit("/lineage?node=sales.dayly");
  await page.getByText("Did you mean sales.daily?").waitFor();
});
