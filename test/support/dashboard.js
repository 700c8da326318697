import { once } from "node:events";
import { chromium } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { requireProgram } from "./programs.js";

/** Starts `orch dashboard`, on a free port unless one is given. */
export async function startDashboard(repo, port = 0) {
  const server = repo.spawn(["dashboard", "--port", String(port), "--no-open"]);
  const [output] = await Promise.race([once(server.stdout, "data"), server.then(({ all }) => Promise.reject(all))]);
  const link = String(output).match(/http:\S+/)[0];
  const stop = () => server.kill("SIGINT") && server;
  return { link, url: new URL(link).origin, port: new URL(link).port, stop };
}

/**
 * One Chromium for the test file. It returns a function that opens an address in a fresh profile, and fails the test
 * if the page throws or sends a request to another host.
 */
export function useBrowser() {
  let browser;
  afterAll(() => browser?.close());
  return async (address, options) => {
    browser ??= await chromium.launch({ executablePath: requireProgram("chromium") });
    const page = await browser.newPage(options);
    const errors = [];
    page.setDefaultTimeout(90_000);
    page.on("pageerror", (error) => errors.push(error.message));
    page.on(
      "request",
      (request) => new URL(request.url()).host !== new URL(address).host && errors.push(request.url()),
    );
    onTestFinished(async () => {
      await page.close();
      expect(errors).toEqual([]);
    });
    await page.goto(address);
    return page;
  };
}

export const getRegion = (page, name) => page.getByRole("region", { name, exact: true });

/** Presses a button inside `scope`. */
export const clickButton = (scope, name) => scope.getByRole("button", { name, exact: true }).click();

/** Waits for the text to show inside `scope`. */
export const waitForText = (scope, text) => scope.getByText(text).first().waitFor();

export async function openTask(page, id, tab) {
  await getRegion(page, "Tasks")
    .getByRole("link")
    .filter({ has: page.getByText(id, { exact: true }) })
    .click();
  const panel = page.getByRole("dialog", { name: id, exact: true });
  if (tab) await openTab(panel, tab);
  return panel;
}

export const openTab = (panel, name) => panel.getByRole("navigation").getByRole("link", { name }).click();
