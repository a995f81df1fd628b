//! What several rules need to know about a commit. Nothing here reports a finding.

pub mod erasures;
pub mod intent;
pub mod lines;
pub mod story_lines;
pub mod test_changes;
pub mod work;
