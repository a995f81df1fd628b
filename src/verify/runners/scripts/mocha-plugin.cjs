// Records what mocha finds, and keeps one file that does not load from stopping the others.
"use strict";
const { createRequire } = require("module");
const path = require("path");
const { real, isWanted, write, describe } = require("./records.cjs");

const exported = createRequire(real(process.argv[1]))("mocha");
const mocha = (exported.default ?? exported).prototype;
const { loadFilesAsync, run } = mocha;
let loadErrors = 0;

/** @this {any} @param {any[]} options */
async function loadEach(...options) {
  write({ kind: "start" });
  const { files, suite } = this;
  // Every file is loaded, since any of them may hold a hook that the wanted ones need.
  for (const file of files) {
    const known = suite.suites.length;
    this.files = [file];
    try {
      await loadFilesAsync.apply(this, options);
    } catch (error) {
      write({ kind: "load-error", file: path.resolve(file), message: describe(error) });
      // Inside `describe`, mocha would take all later tests for part of that suite.
      if (suite.suites.length > known) throw error;
      console.error(error);
      if (isWanted(file)) loadErrors++;
    }
  }
  this.files = files;
}

/** @param {any} test @param {string} kind @param {object} [rest] */
function record(test, kind, rest) {
  write({ kind, file: test.file, name: test.titlePath().join(" > "), ...rest });
}

/** @param {any} failed A test or a hook. @param {any} error */
function recordFailure(failed, error) {
  const result = { status: "failed", message: describe(error) };
  if (failed.type !== "hook" && failed.file) return record(failed, "test", result);
  write({ kind: "error", message: result.message });
  if (!failed.title.startsWith('"before')) return;
  failed.parent?.eachTest?.((/** @type {any} */ test) => test.state || record(test, "test", result));
}

/** @this {any} @param {(failures: number) => void} [done] */
function runAndRecord(done) {
  const holdsWanted = (/** @type {any} */ part) => !part.file || isWanted(part.file);
  if (this.options.parallel) {
    write({ kind: "start" });
    this.files = this.files.filter(isWanted);
  }
  this.suite.suites = this.suite.suites.filter(holdsWanted);
  this.suite.tests = this.suite.tests.filter(holdsWanted);
  this.options.bail = false;
  (function goOn(/** @type {any} */ suite) {
    suite.bail(false).suites.forEach(goOn);
  })(this.suite);
  return run
    .call(this, (/** @type {number} */ failures) => done?.(failures + loadErrors))
    .on("test", (/** @type {any} */ test) => record(test, "running"))
    .on("pass", (/** @type {any} */ test) => record(test, "test", { status: "passed" }))
    .on("pending", (/** @type {any} */ test) => record(test, "test", { status: "skipped" }))
    .on("fail", recordFailure)
    .on("end", () => write({ kind: "end" }));
}

// A worker's results reach the main process as events.
if (!process.env.MOCHA_WORKER_ID) Object.assign(mocha, { loadFilesAsync: loadEach, run: runAndRecord });
