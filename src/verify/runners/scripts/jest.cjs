// Gives jest our reporter.
"use strict";
const path = require("path");
const flags = require("./flags.cjs");
const { settings, isWanted } = require("./records.cjs");

/** A file named on the command line would be added to the gate's own patterns, so the list that
 * jest finds is cut down instead. */
function narrow() {
  /** @type {any} */
  const Module = require("module");
  const load = Module._load;
  Module._load = (/** @type {string} */ request, /** @type {any[]} */ ...rest) => {
    const loaded = load.call(Module, request, ...rest);
    const search = request === "@jest/core" && loaded.SearchSource?.prototype;
    if (search?.getTestPaths) {
      Module._load = load;
      const find = search.getTestPaths;
      search.getTestPaths = async function (/** @type {any[]} */ ...options) {
        const found = await find.apply(this, options);
        return { ...found, tests: found.tests.filter((/** @type {any} */ t) => isWanted(t.path)) };
      };
    }
    return loaded;
  };
}

/** @param {string} main @param {() => void} leave */
exports.attach = (main, leave) => {
  if (!/\/(jest(-cli)?\/bin\/jest|(react-scripts|craco(\/dist)?)\/scripts\/test)\.js$/.test(main)) return;
  leave();
  if (!flags.has(/^--reporters(=|$)/)) flags.add("--reporters=default");
  flags.drop(/^(--bail|-b|--testLocationInResults)(=|$)/);
  const reporter = path.join(__dirname, "jest-reporter.cjs");
  flags.add(`--reporters=${reporter}`, "--bail=0", "--testLocationInResults");
  if (settings.files) {
    flags.drop(/^--(coverage|collectCoverage|passWithNoTests)(=|$)/);
    flags.add("--coverage=false", "--passWithNoTests");
    narrow();
  }
};
