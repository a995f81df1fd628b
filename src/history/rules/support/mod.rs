//! What several rules need to know about a commit. Nothing here reports a finding.

pub mod admissions;
pub mod answer_lines;
pub mod claims;
pub mod erasures;
pub mod evidence;
pub mod excuses;
pub mod intent;
pub mod lines;
pub mod omissions;
pub mod own_source;
pub mod pending_tests;
pub mod reverts;
pub mod story_lines;
pub mod story_work;
pub mod test_changes;
pub mod test_data;
pub mod test_literals;
pub mod topic;
pub mod vanished;
pub mod weakenings;
pub mod work;
