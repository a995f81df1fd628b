// Gives mocha our plugin, which leaves the user's reporter in place.
"use strict";
const path = require("path");
const flags = require("./flags.cjs");

/** @param {string} main @param {() => void} leave */
exports.attach = (main, leave) => {
  if (!/\/mocha\/bin\/_?mocha(\.[cm]?js)?$/.test(main)) return;
  leave();
  flags.add(`--require=${path.join(__dirname, "mocha-plugin.cjs")}`);
};
