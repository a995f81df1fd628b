// Gives vitest our reporter.
"use strict";
const path = require("path");
const { pathToFileURL } = require("url");
const flags = require("./flags.cjs");
const { settings } = require("./records.cjs");

// Vite may refuse a file outside the project, but leaves an address of this kind to Node.
const source = `export { default } from "${pathToFileURL(path.join(__dirname, "vitest-reporter.mjs"))}"`;
const reporter = `data:text/javascript;base64,${Buffer.from(source).toString("base64")}`;

/** @param {string} main @param {() => void} leave */
exports.attach = (main, leave) => {
  if (!/\/vitest\/(vitest\.mjs|dist\/cli\.m?js)$/.test(main)) return;
  leave();
  if (/^(list|bench|init)$/.test(process.argv[2])) return;
  if (!flags.has(/^--reporter(=|$)/)) flags.add("--reporter=default");
  flags.drop(/^--bail(=|$)/);
  flags.add(`--reporter=${reporter}`, "--bail=0");
  if (settings.files) {
    flags.drop(/^--(coverage(\.enabled)?|passWithNoTests|pass-with-no-tests)(=|$)/);
    flags.add("--coverage.enabled=false", "--passWithNoTests");
  }
};
