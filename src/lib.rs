//! ralph-git makes the memory of a Ralph loop trustworthy.

mod config;
mod console;
mod error;
mod files;
mod git;
mod install;
mod plan;
mod progress;
mod process;
mod source;
mod stamp;
#[cfg(test)]
mod testing;
mod text;
