// Gives `node --test` our reporter.
"use strict";
const { spawnSync } = require("child_process");
const path = require("path");
const { pathToFileURL } = require("url");
const { isWanted } = require("./records.cjs");

const reporter = `--test-reporter=${pathToFileURL(path.join(__dirname, "node-reporter.cjs"))}`;

/** Node has read its flags by now, so it is started again with more. */
function restart() {
  const given = [...(process.env.NODE_OPTIONS ?? "").split(" "), ...process.execArgv];
  const count = (/** @type {RegExp} */ flag) => given.filter((word) => flag.test(word)).length;
  const toScreen = "--test-reporter-destination=stdout";
  const added = [];
  if (!count(/^--test-reporter(=|$)/)) {
    added.push(`--test-reporter=${parseInt(process.versions.node) < 23 ? "tap" : "spec"}`);
  }
  // Several reporters need a destination each.
  if (!count(/^--test-reporter-destination(=|$)/)) added.push(toScreen);
  added.push(reporter, "--test-reporter-destination=stderr");
  const words = [...process.execArgv, ...added, ...process.argv.slice(1)];
  process.exit(spawnSync(process.execPath, words, { stdio: "inherit" }).status ?? 1);
}

/** @param {string} main @param {() => void} leave */
exports.attach = (main, leave) => {
  if (process.env.NODE_TEST_CONTEXT) {
    // Node starts one process for each file that the gate chose.
    if (main && !isWanted(main)) process.exit(0);
    leave();
  } else if (process.execArgv.includes("--test") && !process.execArgv.includes(reporter)) {
    restart();
  }
};
