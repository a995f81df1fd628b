//! Running the gates for a commit: from the cache, in the working tree or in a private checkout.

pub mod cache;
mod runner;
mod working_tree;

pub use cache::clear_cached_passes;
pub use runner::Runner;
pub use working_tree::is_output_log;
