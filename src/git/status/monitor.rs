//! Asking git's own file monitor which files need a look.

use rustc_hash::FxHashSet;

use crate::git::Index;

/// git must not ask a monitor about a file that is known to need a look.
pub(super) const WITHOUT_MONITOR: [&str; 2] = ["-c", "core.fsmonitor=false"];

/// The tracked files that may have been written since git last found them unchanged.
pub(super) type Reported = FxHashSet<String>;

impl Index<'_> {
    /// `None` unless git's own daemon watches the files, and git checks them as strictly as the scan
    /// does. A monitor that is a script could say anything.
    pub(super) fn reported_by_monitor(&self) -> Option<Reported> {
        let repo = self.repo;
        let is_trusted = repo.boolean("core.fsmonitor") == Some(true)
            && repo.boolean("core.trustCtime") != Some(false)
            && repo.setting("core.checkStat").is_none_or(|it| it == "default");
        let listed =
            is_trusted.then(|| self.git().args(["ls-files", "-z", "-f"]).fields().ok())??;
        // A letter in lower case marks a file that the monitor vouches for.
        let reported = listed.iter().filter(|line| !line.starts_with("h "));
        Some(reported.filter_map(|line| Some(line.get(2..)?.to_owned())).collect())
    }
}
