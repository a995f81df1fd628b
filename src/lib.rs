//! ralph-git makes the memory of a Ralph loop trustworthy.

mod error;
mod plan;
mod text;
