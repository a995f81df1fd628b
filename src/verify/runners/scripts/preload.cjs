// Loaded into every Node process of a gate. Where the process is the test runner, adds a reporter.
"use strict";
const path = require("path");
const { settings, real } = require("./records.cjs");

const bin = path.join(__dirname, "bin");

/** Hides all this from what the tests start, which may be the same runner. */
function leave() {
  const { env } = process;
  env.RALPH_GIT_INSIDE = __dirname;
  env.NODE_OPTIONS = env.NODE_OPTIONS?.replace(env.RALPH_GIT_PRELOAD ?? "", "").trim() ?? "";
  if (!env.NODE_OPTIONS) delete env.NODE_OPTIONS;
  env.PATH = env.PATH?.split(path.delimiter).filter((dir) => dir !== bin).join(path.delimiter);
}

if (process.env.RALPH_GIT_INSIDE !== __dirname) {
  const main = real(process.argv[1] ?? "").replace(/\\/g, "/");
  // Yarn puts its own `node` first on PATH, and points it here.
  if (/\/yarn(-[\d.]+)?(\.c?js)?$/.test(main) && process.platform !== "win32") {
    process.env.RALPH_GIT_NODE = process.execPath;
    process.execPath = path.join(bin, "node");
  }
  require(`./${settings.runner}.cjs`).attach(main, leave);
}
