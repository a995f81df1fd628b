//! What every command is given: the console, and the folder to work in.

use std::path::PathBuf;

use serde::Serialize;

use crate::cli::output::{self, Page};
use crate::git::Repo;
use crate::util::console::Console;
use crate::util::error::{Context, Result};

pub struct Session<'a> {
    pub console: &'a dyn Console,
    /// The same console, but a CI service may obey what is printed there.
    pub(super) unfiltered: &'a dyn Console,
    /// The current folder, or the one given with `-C`.
    pub dir: PathBuf,
}

impl Session<'_> {
    pub fn repo(&self) -> Result<Repo> {
        Repo::open(&self.dir)
    }

    /// Prints a command's result to standard output.
    pub fn show(&self, page: &Page) {
        self.console.out(page.as_str());
    }

    /// Prints ralph-git's own commands for a CI service.
    pub fn annotate(&self, page: &Page) {
        self.unfiltered.out(page.as_str());
    }

    /// Prints to standard error, which the user still sees when the result is piped.
    pub fn tell(&self, page: &Page) {
        self.console.err(page.as_str());
    }

    /// Prints `fields` as JSON if `json` is set, and otherwise `page`.
    pub fn report(&self, json: bool, fields: &impl Serialize, page: &Page) -> Result<()> {
        if json {
            return self.show_json(fields);
        }
        self.show(page);
        Ok(())
    }

    pub fn show_json(&self, fields: &impl Serialize) -> Result<()> {
        self.console.out(&output::json(fields).cannot("write JSON")?);
        Ok(())
    }
}
