//! What can be told from a file's name and text alone.
//!
//! This runs in every hook and over whole histories, so it scans by hand and compiles no pattern.
//! Paths are relative to the repository's root, with `/` between folders.

pub mod folders;
pub mod gates;
mod lex;
mod path;
pub mod shell;
pub mod tests;

pub use path::{is_generated, is_note, is_program, is_spec};
