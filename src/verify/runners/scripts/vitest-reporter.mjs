// Records what vitest finds. Its own JSON has no differences, no stray errors and no progress.
import { createRequire } from "node:module";

/** @type {typeof import("./records.cjs")} */
const { isWanted, write, describe } = createRequire(import.meta.url)("./records.cjs");

/** Vitest marks a test as skipped when a hook fails before it, so this is noted earlier. */
const meantToRun = new Set();

/** @param {any} task */
function note(task) {
  if (task?.mode === "run") meantToRun.add(task.id);
  task?.tasks?.forEach(note);
}

/** @param {any[] | undefined} errors */
function explain(errors) {
  return (errors ?? []).map((error) => [describe(error), error?.diff ?? ""].join("\n")).join("\n");
}

/**
 * @param {any} task
 * @param {string} file
 * @param {string[]} names
 * @param {string} hookError What a hook of an enclosing suite threw.
 */
function record(task, file, names, hookError) {
  const { state, errors } = task.result ?? {};
  if (task.tasks) {
    const error = explain(errors);
    if (error) write({ kind: "error", message: error });
    for (const inner of task.tasks) record(inner, file, [...names, inner.name], hookError || error);
    return;
  }
  const test = { kind: "test", file, name: names.join(" > "), line: task.location?.line };
  if (state === "pass") write({ ...test, status: "passed" });
  else if (state === "fail") write({ ...test, status: "failed", message: explain(errors) });
  else if (hookError && meantToRun.has(task.id)) write({ ...test, status: "failed", message: hookError });
  else if (state === "skip" || /skip|todo/.test(task.mode)) write({ ...test, status: "skipped" });
}

export default class Reporter {
  recorded = new Set();
  hasEnded = false;

  /** @param {any} vitest */
  onInit(vitest) {
    write({ kind: "start" });
    for (const { config } of [vitest, ...(vitest.projects ?? [])]) config.includeTaskLocation = true;
    // A file named on the command line would be added to the gate's own filters, so the list that
    // vitest finds is cut down instead. Version 3 moved it.
    const [owner, method] = vitest.specifications
      ? [vitest.specifications, "globTestSpecifications"]
      : [vitest, "globTestFiles"];
    const find = owner[method]?.bind(owner);
    if (!find) return;
    owner[method] = async (/** @type {any[]} */ ...filters) =>
      (await find(...filters)).filter((/** @type {any} */ spec) => isWanted(spec.moduleId ?? spec[1]));
  }

  /** @param {any} module */
  onTestModuleQueued(module) {
    write({ kind: "running", file: module.moduleId });
  }

  /** @param {any[]} files */
  onCollected(files = []) {
    files.forEach(note);
  }

  /** @param {any} module */
  onTestModuleCollected(module) {
    note(module.task);
  }

  /** @param {any} module */
  onTestModuleEnd(module) {
    if (module.task) this.recordFile(module.task);
  }

  /** @param {any[]} modules @param {any[]} errors */
  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map((module) => module.task), errors);
  }

  /** The only one of these before version 3. @param {any[]} files @param {any[]} errors */
  onFinished(files = [], errors = []) {
    if (this.hasEnded) return;
    this.hasEnded = true;
    for (const file of files) this.recordFile(file);
    for (const error of errors) write({ kind: "error", message: describe(error) });
    write({ kind: "end" });
  }

  /** @param {any} task */
  recordFile(task) {
    if (this.recorded.has(task.id)) return;
    this.recorded.add(task.id);
    const file = task.filepath;
    if (!task.tasks.length && task.result?.errors?.length) {
      write({ kind: "load-error", file, message: explain(task.result.errors) });
    } else {
      record(task, file, task.projectName ? [`[${task.projectName}]`] : [], "");
    }
    write({ kind: "done", file });
  }
}
