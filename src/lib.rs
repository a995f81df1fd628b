//! ralph-git makes the memory of a Ralph loop trustworthy.
//!
//! The stable interface is the command line, so the library offers just that: [`run`], and the
//! [`Console`] that it talks through. `docs/architecture.md` explains the modules.

// Shared by every layer.
mod console;
mod error;
mod files;
mod process;
mod prompts;
mod strays;
#[cfg(test)]
mod testing;
mod text;

// Reading.
mod audit;
mod config;
mod git;
mod history;
mod plan;
mod progress;
mod rules;
mod source;
mod stamp;
mod timeline;
mod verdict;

// Doing.
mod archive;
mod commit;
mod desk;
mod gate;
mod hook;
mod journal;
mod own;
mod resume;
mod revert;
mod supervise;
mod sync;
mod verify;

// Showing.
mod claude;
mod cli;
mod install;

mod report;

#[cfg(any(test, fuzzing))]
pub mod fuzzing;

pub use cli::run;
pub use console::Console;
