// What the JavaScript reporters share: the files to run, and the records that records.rs reads.
"use strict";
const fs = require("fs");
const path = require("path");

/** @type {{runner: string, files: string[] | null}} */
const settings = JSON.parse(fs.readFileSync(path.join(__dirname, "settings.json"), "utf8"));
const report = path.join(__dirname, "reports", `${Date.now()}-${process.pid}.jsonl`);

/** @param {string} file */
function real(file) {
  try {
    return fs.realpathSync(file);
  } catch {
    return file;
  }
}

/** @param {string} file */
function isWanted(file) {
  return !settings.files || settings.files.includes(real(file));
}

// Tests replace the functions of `fs`, so this one is taken before any test runs.
const append = fs.appendFileSync;

/** Writes at once, so that a run that is killed leaves what it found. @param {object} record */
function write(record) {
  append(report, `${JSON.stringify(record)}\n`);
}

/** An error's message and stack. Anything can be thrown. @param {any} error */
function describe(error) {
  const message = String(error?.message ?? error);
  const stack = typeof error?.stack === "string" ? error.stack : "";
  return stack.includes(message) ? stack : `${message}\n${stack}`;
}

module.exports = { settings, real, isWanted, write, describe };
