//! Signs that there is work which was not read as stories. They keep a loop from being complete.

use super::Status;
use crate::util::text;

const LINES_NAMED: usize = 5;

impl Status {
    /// A sentence for each doubt, with the way to remove it.
    pub fn doubts(&self) -> Vec<String> {
        let (state, mut doubts) = (self.state(), Vec::new());
        if let Some(tracked) = &self.plan {
            let unread = &tracked.plan.unread;
            doubts.extend(unread.iter().take(LINES_NAMED).map(|line| {
                format!(
                    "{}:{} looks like an open task, but is not read as one: {}",
                    tracked.path, line.number, line.text
                )
            }));
            if let Some(last) = doubts.last_mut() {
                let rest = unread.len().saturating_sub(LINES_NAMED);
                *last += &if rest > 0 {
                    format!(" (and {rest} more such lines)")
                } else {
                    String::new()
                };
                doubts.push("the plan is not complete until each such line is retyped as `- [ ] Title`, or put in a code fence if it is no task".into());
            }
            if !self.working.added.is_empty() {
                let (ids, path) =
                    (text::list(&self.working.added, 8), text::shell_word(&tracked.path));
                doubts.push(format!(
                    "story {ids} is in the plan but in no commit; \
                     commit it: git add -- {path} && git commit -m 'Add to the plan' -- {path}"
                ));
            }
            doubts.extend(self.working.other_tag.iter().map(|tag| {
                let files = text::shell_words(tracked.version.source.settings(), 1);
                format!("the tag `{tag}` is in use, but no commit says so; to work on it, commit: git add -f -- {files} {}", text::shell_word(&tracked.path))
            }));
        }
        let abandoned = state.abandoned_plan.iter().filter(|_| self.unfinished().next().is_none());
        doubts.extend(abandoned.map(|path| {
            format!(
                "the plan was moved to {path} with work open; move it back or start another, \
                 or a person accepts that from their own terminal: ralph-git sync --accept 'why'"
            )
        }));
        if state.named_plan.is_none() {
            let changed_at = self.plan.as_ref().map(|tracked| tracked.changed_at);
            let newer = state
                .plans
                .values()
                .filter(|it| !it.has_parsed && Some(it.changed_at) >= changed_at);
            let unreadable = state
                .unreadable
                .values()
                .filter(|it| self.stories().is_empty() && !it.is_other_file());
            let errors = newer.filter_map(|tracked| tracked.broken.as_ref()).chain(unreadable);
            doubts.extend(errors.take(LINES_NAMED).map(|error| {
                format!("a plan cannot be read: {error}; fix it, or name the right one as `plan` in ralph-git.toml")
            }));
        }
        doubts
    }
}
