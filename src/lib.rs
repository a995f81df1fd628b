//! ralph-git makes the memory of a Ralph loop trustworthy.
//!
//! The stable interface is the command line, so the library offers just that: [`run`], and the
//! [`Console`] that it talks through. `docs/dev/architecture.md` explains the modules.

mod cli;
mod git;
mod history;
mod ops;
mod parse;
mod supervise;
mod util;
mod verify;

#[cfg(any(test, fuzzing))]
pub mod fuzzing;

pub use cli::run;
pub use util::console::Console;
