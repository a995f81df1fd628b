// usage: node screenshot.js REPORT.html OUT.png [WIDTH HEIGHT [light|dark]]

import { pathToFileURL } from "node:url";
import { launch } from "./browser.js";

const [report, path, width = "1000", height = "930", scheme] = process.argv.slice(2);
if (!report || !path) {
  console.error("usage: node screenshot.js REPORT.html OUT.png [WIDTH HEIGHT [light|dark]]");
  process.exit(2);
}
const browser = await launch();
const page = await browser.newPage({
  viewport: { width: Number(width), height: Number(height) },
  colorScheme: scheme === "dark" ? "dark" : "light",
});
await page.goto(pathToFileURL(report).href);
await page.screenshot({ path });
await browser.close();
