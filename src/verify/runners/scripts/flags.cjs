// Edits the command line of this process before the runner reads it.
"use strict";

/** @param {RegExp} pattern */
function has(pattern) {
  return process.argv.slice(2).some((word) => pattern.test(word));
}

/** Drops a flag, and a number or boolean that follows it. @param {RegExp} pattern */
function drop(pattern) {
  const { argv } = process;
  for (let at = argv.length - 1; at >= 2; at--) {
    if (pattern.test(argv[at])) argv.splice(at, /^(\d+|true|false)$/.test(argv[at + 1]) ? 2 : 1);
  }
}

/** @param {string[]} flags */
function add(...flags) {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...flags);
}

module.exports = { has, drop, add };
