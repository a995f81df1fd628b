//! ralph-git makes the memory of a Ralph loop trustworthy.

mod error;
mod install;
mod plan;
mod text;
