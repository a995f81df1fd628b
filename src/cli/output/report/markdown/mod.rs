//! The reports as Markdown, for the body of a pull request.
//!
//! Text from the repository must not change the layout, so it is all escaped and no tables are used.

mod audit;
mod escape;
mod review;

pub use audit::audit;
pub use review::review;
