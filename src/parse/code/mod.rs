//! Reads source code: what kind of file a path is, its tests, and changes that weaken a gate.
//!
//! This runs in every hook and over whole histories, so it scans by hand and compiles no regex.
//! Paths are relative to the repository's root, with `/` between folders.

pub mod folders;
pub mod gates;
mod lex;
mod path;
pub mod shell;
pub mod tests;

pub use path::{is_generated, is_note, is_program, is_spec};
