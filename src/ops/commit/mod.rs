//! Making commits: `review` decides whether one may be made, and `create` makes ralph-git's own.

pub mod create;
pub mod review;
