//! The command line: arguments in, text and JSON out.
//!
//! `commands` has a file for each command, `output` formats the results, and `agent_hooks` answers
//! the hooks of agent programs such as Claude Code. The lower layers do the work itself.

mod agent_hooks;
mod commands;
mod output;

pub use commands::run;
