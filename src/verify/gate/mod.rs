//! Running the gates for a commit: from the cache, in the working tree or in a private checkout.

mod pass_cache;
mod runner;
mod working_tree;

pub use pass_cache::clear_cached_passes;
pub use runner::Runner;
pub use working_tree::is_output_log;
