// Loaded before the tests by `bun test`, which always writes its XML to the same file.
"use strict";
const fs = require("fs");
const path = require("path");
const { settings } = require("./records.cjs");

const reports = path.join(__dirname, "reports");
const latest = path.join(reports, "latest.xml");
const owner = path.join(reports, "latest.json");
const TEST_FILE = /[._](test|spec)\.[cm]?[jt]sx?$/;

/** Whether a run is under way, so that a test must have started this one. */
function isNested() {
  try {
    return process.kill(JSON.parse(fs.readFileSync(owner, "utf8")).pid, 0);
  } catch {
    return false;
  }
}

/** @type {any} */
const bun = Reflect.get(globalThis, "Bun");
if (TEST_FILE.test(bun.main) && !isNested()) {
  const earlier = path.join(reports, `${Date.now()}-${process.pid}`);
  if (fs.existsSync(latest)) fs.renameSync(latest, `${earlier}.xml`);
  if (fs.existsSync(owner)) fs.renameSync(owner, `${earlier}.json`);
  fs.writeFileSync(owner, JSON.stringify({ pid: process.pid, folder: process.cwd() }));
  if (settings.files) {
    // A file named on the command line would be added to the gate's own filters, so the files
    // that are not wanted are loaded as empty instead.
    const wanted = settings.files.map((file) => file.replace(/[^\w/]/g, "\\$&")).join("|");
    const filter = new RegExp(`^(?!(${wanted})$).*${TEST_FILE.source}`);
    const setup = (/** @type {any} */ build) => build.onLoad({ filter }, () => ({ contents: "", loader: "js" }));
    bun.plugin({ name: "ralph-git", setup });
  }
}
