//! The runners that are Node programs. A preload finds each one's process and adds a reporter.

use std::io;

use super::adapter::Adapter;
use super::records;
use super::report::{NoReport, Report};
use super::setup::{Setup, quoted};

/// A file's name and its text.
type Script = (&'static str, &'static str);

macro_rules! scripts {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("scripts/", $name)))),*] };
}

const SHARED: &[Script] = scripts!["preload.cjs", "records.cjs", "flags.cjs"];

pub const VITEST: OnNode = OnNode("vitest", scripts!["vitest.cjs", "vitest-reporter.mjs"]);
pub const JEST: OnNode = OnNode("jest", scripts!["jest.cjs", "jest-reporter.cjs"]);
pub const MOCHA: OnNode = OnNode("mocha", scripts!["mocha.cjs", "mocha-plugin.cjs"]);
pub const NODE: OnNode = OnNode("node", scripts!["node.cjs", "node-reporter.cjs"]);

/// A runner's name and its scripts. The preload calls the script of that name.
pub struct OnNode(&'static str, &'static [Script]);

impl Adapter for OnNode {
    fn prepare(&mut self, setup: &mut Setup) -> io::Result<()> {
        let Self(runner, scripts) = *self;
        for (name, text) in SHARED.iter().chain(scripts) {
            setup.write(name, text)?;
        }
        setup.write_settings(runner)?;
        let preload = format!("--require {}", quoted(&setup.path("preload.cjs")));
        setup.set("RALPH_GIT_PRELOAD", preload.clone());
        setup.add_option("NODE_OPTIONS", preload);
        setup.stand_in("node", include_str!("scripts/node.sh"))
    }

    fn read(&self, setup: &Setup, _output: &str) -> Result<Report, NoReport> {
        records::read(setup)
    }
}
