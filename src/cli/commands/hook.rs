//! The `hook` command.

use std::ffi::OsString;
use std::path::Path;

use super::Session;
use crate::cli::output;
use crate::ops::hook;
use crate::ops::hook::Origin;
use crate::ops::install::hooks;
use crate::util::error::{Error, Exit, Result};
use crate::util::process;

/// Do the work of one git hook. The installed shims call this
#[derive(clap::Args)]
pub struct Args {
    name: String,
    /// What git gave the hook
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

impl Args {
    /// Recognises the command line that a shim writes, without clap. Hooks run three times a
    /// commit, and building clap's parser would be a fifth of the work of a hook with nothing to
    /// do.
    pub(super) fn from_shim(words: &[OsString]) -> Option<Self> {
        let [_, command, name, arguments @ ..] = words else { return None };
        let name = name.to_str().filter(|name| command == "hook" && hooks::NAMES.contains(name))?;
        Some(Self { name: name.to_owned(), arguments: arguments.to_vec() })
    }

    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        process::end_with_parent();
        self.dispatch(session).map(|()| Exit::Fine).map_err(|error| match error.exit {
            Exit::Invalid if self.name != "post-commit" => as_refusal(error),
            _ => error,
        })
    }

    fn dispatch(&self, session: &Session) -> Result<()> {
        let word = |index: usize| self.arguments.get(index).and_then(|word| word.to_str());
        let open = || {
            // The commit is checked even if the other hooks cannot be repaired.
            session.repo().inspect(|repo| drop(hooks::repair(repo)))
        };
        match (self.name.as_str(), self.arguments.first().map(Path::new)) {
            ("pre-commit", _) => hook::pre_commit(&open()?, session.console),
            ("prepare-commit-msg", Some(file)) => {
                let origin = Origin { source: word(1), commit: word(2) };
                hook::prepare_commit_msg(&open()?, session.console, file, origin)
            }
            ("commit-msg", Some(file)) => hook::commit_msg(&open()?, session.console, file),
            ("post-commit", _) => {
                if let Some(after_commit) = hook::post_commit(&open()?, session.console)? {
                    session.tell(&output::after_commit(&after_commit));
                }
                Ok(())
            }
            (hooks::REPAIR_HOOK, _) => {
                open().ok();
                Ok(())
            }
            (name, _) => Err(Error::invalid(format!(
                "this version has no hook '{name}' that takes these arguments"
            ))
            .hint("write the hooks again: ralph-git install")),
        }
    }
}

/// Words an internal failure as a refusal, since a commit that could not be checked is not made.
fn as_refusal(error: Error) -> Error {
    let error = Error { message: format!("commit refused: {}", error.message), ..error };
    if error.hints.is_empty() {
        return error
            .hint("your changes are intact; find the fault, then commit again: ralph-git doctor");
    }
    error
}
