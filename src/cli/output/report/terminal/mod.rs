//! The reports as text for a terminal.

mod audit;
mod review;

pub use audit::audit;
pub use review::review;
