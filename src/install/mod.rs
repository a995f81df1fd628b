//! Setting a repository up, and checking that it still is.

mod detect;
pub mod driver;
pub mod hooks;
pub mod starter;

use crate::error::{Context, Result};

/// This binary's path, to be put between single quotes in a script.
fn quoted_binary() -> Result<String> {
    let binary = std::env::current_exe().cannot("find the ralph-git binary")?;
    Ok(binary.to_string_lossy().replace('\'', r"'\''"))
}
