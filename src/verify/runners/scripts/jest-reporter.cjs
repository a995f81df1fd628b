// Records what jest finds, file by file.
"use strict";
const { write, describe } = require("./records.cjs");

module.exports = class Reporter {
  onRunStart() {
    write({ kind: "start" });
  }

  /** @param {{path: string}} test */
  onTestStart(test) {
    write({ kind: "running", file: test.path });
  }

  /** @param {{path: string}} test @param {any} result */
  onTestResult(test, result) {
    const file = test.path;
    const project = result.displayName?.name ? [`[${result.displayName.name}]`] : [];
    for (const { ancestorTitles, title, status, location, failureMessages } of result.testResults) {
      write({
        kind: "test",
        file,
        name: [...project, ...ancestorTitles, title].join(" > "),
        line: location?.line,
        status: status === "passed" || status === "failed" ? status : "skipped",
        message: failureMessages.join("\n"),
      });
    }
    if (result.testExecError) {
      const message = result.failureMessage || describe(result.testExecError);
      write({ kind: result.testResults.length ? "error" : "load-error", file, message });
    }
    write({ kind: "done", file });
  }

  onRunComplete() {
    write({ kind: "end" });
  }
};
