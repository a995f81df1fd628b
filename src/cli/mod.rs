//! The command line: arguments in, text and JSON out.
//!
//! `commands` has a file for each command, `output` words the results, and `agent_hooks` answers
//! the hooks of agent programs such as Claude Code. The work itself is done in the folders below.

mod agent_hooks;
mod commands;
mod output;

pub use commands::run;
