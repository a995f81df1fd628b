//! The reasons for waivers and blocks that a plan has no room for. They are lines in the progress
//! log, such as `Unproven: 1-2-pay: only the layout changed`.

use rustc_hash::FxHashMap;

use super::{Edit, Flag, Plan, Story, vocabulary};
use crate::util::encoding::Decoded;
use crate::util::{lines, text};

/// The line that gives or ends a waiver, if the edit does either and the plan has no room for it.
pub fn waiver(plan: &Plan, edit: &Edit) -> Option<String> {
    let (index, reason) = match edit {
        Edit::Waive(index, reason) => (*index, reason.as_deref()),
        _ => (edit.ends_waiver(plan)?, None),
    };
    let line = format!("Unproven: {}: {}", plan.stories[index].id, reason.unwrap_or("none"));
    (!plan.dialect.has_room_for_reasons()).then(|| text::line(&line, usize::MAX))
}

pub fn block(story: &Story, reason: &str) -> String {
    text::line(&format!("Blocked: {}: {reason}", story.id), usize::MAX)
}

/// Gives the stories their reasons from `log`. The last line for a story counts.
pub(super) fn apply(plan: &mut Plan, log: &[u8]) {
    let log = Decoded::new(log).text;
    let mut reasons = FxHashMap::default();
    for (_, line) in lines::split(&log) {
        let mut parts =
            line.trim_start_matches(['-', '*', ' ', '\t']).splitn(3, ':').map(str::trim);
        if let (Some(label), Some(id), Some(reason)) = (parts.next(), parts.next(), parts.next())
            && text::is_among(label, "unproven blocked")
        {
            reasons.insert((label.eq_ignore_ascii_case("unproven"), id), reason);
        }
    }
    for story in &mut plan.stories {
        let reason = |is_waiver| {
            let reason = reasons.get(&(is_waiver, story.id.as_str()));
            reason.filter(|reason| vocabulary::is_reason(reason)).map(|&reason| reason.to_owned())
        };
        let (unproven, blocked) = (reason(true), reason(false));
        story.unproven = unproven;
        if story.flag == Flag::Blocked && story.blocked.is_none() {
            story.blocked = blocked;
        }
    }
}
