//! The file formats: the configuration, plans, progress logs, commit trailers and source code.
//!
//! Each module parses bytes into values, and some also edit those bytes in place. No module here
//! looks at history or runs a command. A new plan format goes in `plan/`.

pub mod code;
pub mod config;
pub mod plan;
pub mod progress;
pub mod stamp;
pub mod yaml;
