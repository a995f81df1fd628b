// The pages of `audit --html` and `review --html`, as a reader meets it. `./test` runs this.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { launch } from "./browser.js";
import { MARKUP, makeHistory } from "./history.js";

const scratch = mkdtempSync(join(tmpdir(), "ralph-git-report-"));
const browser = await launch();
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

/** The address of a repository's page, and the JSON that the page must agree with. */
function report(command, name, make) {
  const [repository, file] = [join(scratch, name), join(scratch, `${name}.html`)];
  make(repository);
  const words = ["-C", repository, command, "--json", "--html", file];
  const ran = spawnSync(process.env.RALPH_GIT, words, { encoding: "utf8", maxBuffer: 1 << 26 });
  assert.ok([0, 1].includes(ran.status), ran.stderr);
  return { url: pathToFileURL(file).href, json: JSON.parse(ran.stdout) };
}

const short = report("audit", "short", (folder) => makeHistory(folder, 120));
const long = report("audit", "long", (folder) => makeHistory(folder, 10_000));
const empty = report("audit", "empty", (folder) => execFileSync("git", ["init", "-q", folder]));
const review = report("review", "review", (folder) => makeHistory(folder, 850));

/** Opens a page for `look`, and fails on any request, dialog, error or breach of its policy. */
async function visit({ url }, options, look) {
  const page = await browser.newPage(options);
  const faults = [];
  page.on("request", (request) => request.url() === url || faults.push(request.url()));
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  await page.goto(url);
  await look(page, faults);
  await page.close();
  assert.deepEqual(faults, []);
}

const rows = (page, section) => page.locator(`#${section} [data-tags]:visible`);
const count = (page, section) => page.locator(`#${section} output`).textContent();

/** Waits until the row that a link led to is the one with `text`, and is in the window. */
async function arrivesAt(page, text) {
  const row = page.locator(".sought", { hasText: text });
  await row.waitFor();
  const { y } = await row.boundingBox();
  assert.ok(y >= 0 && y < page.viewportSize().height, `the row is at ${y}`);
}

test("the page opens with the verdict, the last green commit and the charts", () =>
  visit(short, {}, async (page) => {
    assert.equal(await page.locator(".verdict").textContent(), "halt");
    assert.equal(await page.locator(".tiles a").textContent(), short.json.last_green.slice(0, 10));
    const [plot, line] = [page.locator("#progress .grid"), page.locator("#progress .line")];
    const widths = [await plot.first().boundingBox(), await line.boundingBox()];
    assert.ok(Math.abs(widths[0].width - widths[1].width) < 10, "the line spans the plot");
    assert.match(await page.locator(".metrics").textContent(), /coverage from 57.7 to .*target 90/);
  }));

test("markup in a title stays text", () =>
  visit(short, {}, async (page) => {
    await page.getByLabel("Search stories").fill("US-001");
    assert.ok((await rows(page, "stories").textContent()).includes(MARKUP));
    assert.equal(await page.locator("img").count(), 0);
    assert.equal(await page.locator("script").count(), 1);
  }));

test("the policy admits no other script", () =>
  visit(short, {}, async (page, faults) => {
    const complaint = page.waitForEvent("console");
    await page.evaluate(() => {
      document.body.append(Object.assign(document.createElement("script"), { text: "ran = 1" }));
    });
    await complaint;
    assert.equal(await page.evaluate(() => globalThis.ran), undefined);
    assert.match(faults.pop(), /Content Security Policy/);
  }));

test("iterations are filtered, searched and paged", () =>
  visit(short, {}, async (page) => {
    const section = page.locator("#iterations");
    await section.getByText("Next").click();
    assert.equal(await count(page, "iterations"), `26 to 50 of ${short.json.iterations}`);
    await section.getByText("Finished a story").click();
    assert.equal(await count(page, "iterations"), `1 to 25 of ${short.json.done.length}`);
    await section.getByRole("searchbox").fill("FEAT us-007");
    assert.match(await rows(page, "iterations").textContent(), /finished US-007/);
    await section.getByRole("searchbox").fill("no such words");
    assert.equal(await count(page, "iterations"), "Nothing matches");
    assert.equal(await rows(page, "iterations").count(), 0);
  }));

test("a link leads to its row, past filters and pages, each time", () =>
  visit(short, {}, async (page) => {
    await page.getByLabel("Search stories").fill("US-002");
    for (const filter of ["no such words", "US-020"]) {
      await page.getByLabel("Search iterations").fill(filter);
      await rows(page, "stories").getByRole("link").last().click();
      await arrivesAt(page, "finished US-002");
    }
  }));

test("the chart leads to findings and to iterations", () =>
  visit(short, {}, async (page) => {
    await page.locator(".mark.error:not(.over)").click();
    await arrivesAt(page, "unresolved");
    const chart = page.locator("#progress .chart");
    const { width } = await page.locator("#progress .grid").first().boundingBox();
    const position = { x: width / 10, y: 150 };
    await chart.hover({ position });
    const [, subject] = (await page.locator(".readout").textContent()).match(
      /^Iteration \d+ · \d+\/\d+ · \s*(\w+)/,
    );
    await chart.click({ position });
    await arrivesAt(page, subject);
  }));

test("ten thousand commits are all there, and only a page of them is laid out", () =>
  visit(long, {}, async (page) => {
    assert.equal(await page.locator(".round p").count(), 10_000);
    assert.equal(await rows(page, "iterations").count(), 25);
    const oldest = long.json.done[0].done_in.slice(0, 10);
    await page.getByLabel("Search iterations").fill(oldest);
    assert.match(await rows(page, "iterations").textContent(), /finished US-001/);
  }));

test("a review of 200 stories opens with what needs a person, and folds the cards", () =>
  visit(review, {}, async (page) => {
    const { concerns, stories, done } = review.json;
    assert.ok(done.length >= 200);
    assert.match(await page.locator(".pair").textContent(), new RegExp(`${done.length}\\sdone`));
    assert.equal(await count(page, "concerns"), `1 to 8 of ${concerns.length}`);
    assert.equal(await count(page, "stories"), `1 to 20 of ${stories.length}`);
    assert.match(await rows(page, "concerns").first().textContent(), /protected-path/);
    assert.ok((await page.locator("#concerns .excerpt").first().textContent()).includes(MARKUP));
    assert.equal(await page.locator("details[open], img").count(), 0);

    await page.getByLabel("Search concerns").fill("US-190");
    await rows(page, "concerns").getByRole("link").click();
    await arrivesAt(page, "US-190");
    assert.ok(await page.locator(".sought").getByText("shop189.js").isVisible());
  }));

for (const [name, opened] of Object.entries({ audit: short, review })) {
  test(`nothing in the ${name} overflows a narrow window`, () =>
    visit(opened, { viewport: { width: 340, height: 700 } }, async (page) => {
      await page.getByLabel("Search stories").fill("US-001");
      const overflowing = await page.evaluate(() =>
        [...document.querySelectorAll("html, .card")]
          .filter((element) => element.scrollWidth > element.clientWidth + 1)
          .map((element) => element.outerHTML.slice(0, 80)),
      );
      assert.deepEqual(overflowing, []);
    }));
}

for (const [colorScheme, isLight] of [
  ["light", true],
  ["dark", false],
]) {
  test(`the page follows a ${colorScheme} system`, () =>
    visit(short, { colorScheme }, async (page) => {
      const { color, backgroundColor } = await page.evaluate(() => {
        const { color, backgroundColor } = getComputedStyle(document.body);
        return { color, backgroundColor };
      });
      const isBright = (rgb) => Number(rgb.match(/\d+/)[0]) > 128;
      assert.deepEqual([isBright(backgroundColor), isBright(color)], [isLight, !isLight]);
    }));
}

test("without JavaScript every row is shown", () =>
  visit(short, { javaScriptEnabled: false }, async (page) => {
    assert.equal(await rows(page, "iterations").count(), short.json.iterations);
    assert.equal(await page.locator("input:visible").count(), 0);
  }));

test("an empty repository has a page", () =>
  visit(empty, {}, async (page) => {
    assert.match(await page.locator(".tiles").textContent(), /There is no commit yet/);
  }));
