// Records what `node --test` finds.
"use strict";
const path = require("path");
const { fileURLToPath } = require("url");
const { write, describe } = require("./records.cjs");

// Node wants a generator, even from a reporter that prints nothing.
/* oxlint-disable require-yield */
/** @param {AsyncIterable<{type: string, data: any}>} events */
module.exports = async function* report(events) {
  write({ kind: "start" });
  /** The names that enclose a test. @type {string[]} */
  const names = [];
  /** @type {Map<string, string>} */
  const printed = new Map();
  const loaded = new Set();
  let isCutShort = false;
  for await (const { type, data } of events) {
    if (!data?.file) continue;
    const file = data.file.startsWith("file:") ? fileURLToPath(data.file) : path.resolve(data.file);
    // A file has a result of its own only if it crashed or holds no test.
    const isFile = data.nesting === 0 && path.resolve(data.name ?? "") === file;
    if (type === "test:stderr") printed.set(file, (printed.get(file) ?? "") + data.message);
    if (type === "test:dequeue" && isFile) write({ kind: "running", file });
    const wasStopped = /cancelled|Aborted|Timeout/.test(data.details?.error?.failureType);
    if (type === "test:complete" && isFile && !wasStopped) write({ kind: "done", file });
    if (type === "test:start") names.splice(data.nesting, Infinity, data.name);
    if (type !== "test:pass" && type !== "test:fail") continue;

    const { error } = data.details;
    const message = error && describe(error.cause ?? error);
    if (isFile) {
      const kind = loaded.has(file) ? "error" : "load-error";
      if (wasStopped) isCutShort = true;
      else if (error) write({ kind, file, message: printed.get(file) ?? message });
    } else if (data.details.type === "suite") {
      if (error && error.failureType !== "subtestsFailed") write({ kind: "error", message });
    } else {
      loaded.add(file);
      const name = [...names.slice(0, data.nesting), data.name].join(" > ");
      const status = data.skip || data.todo ? "skipped" : error ? "failed" : "passed";
      write({ kind: "test", file, name, line: data.line, status, message });
    }
  }
  if (!isCutShort) write({ kind: "end" });
};
