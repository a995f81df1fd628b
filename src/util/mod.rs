//! Plumbing that knows nothing of git or of loops: errors, text, files and child processes.
//!
//! Every other folder may use this one. It uses none of them.

pub mod console;
pub mod encoding;
pub mod error;
pub mod excerpt;
pub mod files;
pub mod lines;
pub mod new_lines;
pub mod process;
pub mod progress_bar;
#[cfg(test)]
pub mod testing;
pub mod text;
