//! The words that plans use for their fields, flags and priorities.

use super::{Flag, Story, format};

/// A word in lower case and without spaces, hyphens or underscores. Folding does not allocate.
pub struct Folded {
    bytes: [u8; 24],
    length: usize,
}

impl Folded {
    /// A word that is longer than any known word becomes empty.
    pub fn new(word: &str) -> Self {
        let mut folded = Self { bytes: [0; 24], length: 0 };
        for byte in word.bytes().filter(|byte| !b" \t-_'".contains(byte)) {
            let Some(slot) = folded.bytes.get_mut(folded.length) else {
                folded.length = 0;
                break;
            };
            *slot = byte.to_ascii_lowercase();
            folded.length += 1;
        }
        folded
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.length]
    }
}

/// The meaning of a key in a story. If several keys mean the same, the lowest rank wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Id(u8),
    Title(u8),
    Description(u8),
    Criteria,
    Passes,
    /// A boolean flag with a name other than `passes`.
    Done,
    Status,
    /// An intermediate step, such as `tested`. It counts as the flag only if the story has no
    /// other.
    Stage,
    Check,
    Blocked,
    BlockedReason,
    Unproven,
    Cancelled,
    Optional,
    Priority,
    DependsOn,
    Source,
    Other,
}

impl Field {
    pub fn of(key: &str) -> Self {
        match Folded::new(key).as_bytes() {
            b"id" => Self::Id(0),
            b"storyid" | b"taskid" | b"featureid" | b"testid" | b"identifier" => Self::Id(1),
            b"key" | b"number" | b"slug" => Self::Id(2),
            b"title" => Self::Title(0),
            b"name" | b"subject" => Self::Title(1),
            b"summary" | b"feature" | b"task" | b"story" | b"text" => Self::Title(2),
            b"description" | b"desc" => Self::Description(0),
            b"details" | b"body" | b"content" | b"userstory" => Self::Description(1),
            b"acceptancecriteria"
            | b"acceptance"
            | b"criteria"
            | b"steps"
            | b"teststeps"
            | b"stepstoverify"
            | b"verificationsteps" => Self::Criteria,
            b"passes" => Self::Passes,
            b"pass" | b"passed" | b"passing" | b"complete" | b"completed" | b"done"
            | b"iscomplete" | b"iscompleted" | b"isdone" | b"finished" => Self::Done,
            b"status" => Self::Status,
            b"tested" | b"implemented" | b"verified" | b"state" => Self::Stage,
            b"check" => Self::Check,
            b"blocked" | b"isblocked" => Self::Blocked,
            b"blockedreason" | b"blockreason" | b"blocker" => Self::BlockedReason,
            b"unproven" => Self::Unproven,
            b"cancelled" | b"canceled" | b"skipped" => Self::Cancelled,
            b"optional" => Self::Optional,
            b"importedfrom" => Self::Source,
            b"priority" => Self::Priority,
            b"dependson" | b"dependencies" | b"depends" | b"deps" | b"blockedby" => Self::DependsOn,
            _ => Self::Other,
        }
    }

    pub fn is_flag(self) -> bool {
        matches!(self, Self::Passes | Self::Done | Self::Status | Self::Stage)
    }
}

impl Story {
    /// Takes in a field that is written as text, and returns whether it is one that a story has.
    /// The flag must be set first.
    pub(super) fn take_field(&mut self, field: Field, value: &str) -> bool {
        match field {
            Field::Check if !value.is_empty() => format::require(&mut self.check, value),
            Field::Blocked => {
                let is_open = matches!(self.flag, Flag::Open | Flag::Blocked);
                if is_open && (value.is_empty() || blocks(value)) {
                    self.flag = Flag::Blocked;
                    self.blocked = is_reason(value).then(|| value.to_owned());
                }
            }
            Field::Unproven => self.unproven = is_reason(value).then(|| value.to_owned()),
            Field::Criteria if !value.is_empty() => self.criteria.push(value.to_owned()),
            Field::Id(0) if !value.contains(' ') => {
                value.trim_matches('`').clone_into(&mut self.id)
            }
            Field::Source => self.source = Some(value.to_owned()),
            Field::Priority => self.priority = priority(value),
            Field::DependsOn => self.depends_on.extend(ids(value)),
            _ => return false,
        }
        true
    }
}

/// The state that a flag's text stands for, if it is a known word.
pub fn flag(word: &str) -> Option<Flag> {
    let word = word.trim_matches(|c: char| !c.is_alphanumeric());
    Some(match Folded::new(word).as_bytes() {
        b"true" | b"yes" | b"y" | b"1" | b"done" | b"complete" | b"completed" | b"closed"
        | b"pass" | b"passed" | b"passes" | b"passing" | b"finished" | b"resolved" | b"fixed"
        | b"verified" | b"implemented" | b"merged" | b"shipped" => Flag::Done,
        b"false" | b"no" | b"n" | b"0" | b"pending" | b"open" | b"todo" | b"inprogress"
        | b"notstarted" | b"backlog" | b"ready" | b"planned" | b"new" | b"doing" | b"wip"
        | b"incomplete" | b"fail" | b"failed" | b"failing" => Flag::Open,
        b"blocked" | b"onhold" | b"stuck" => Flag::Blocked,
        b"cancelled" | b"canceled" | b"skipped" | b"wontfix" | b"wontdo" | b"dropped"
        | b"obsolete" | b"duplicate" | b"abandoned" | b"tombstone" => Flag::Cancelled,
        _ => return None,
    })
}

/// Whether a field's text gives a reason, and is not blank, a flag or a word for nothing.
pub fn is_reason(text: &str) -> bool {
    flag(text).is_none() && !is_nothing(text)
}

/// Whether the text of a `blocked` field blocks its story, by saying yes or by giving a reason.
pub fn blocks(text: &str) -> bool {
    flag(text) != Some(Flag::Open) && !is_nothing(text)
}

fn is_nothing(text: &str) -> bool {
    let word = text.trim_matches(|c: char| !c.is_alphanumeric());
    word.is_empty()
        || matches!(
            Folded::new(word).as_bytes(),
            b"none"
                | b"null"
                | b"nil"
                | b"n/a"
                | b"na"
                | b"nothing"
                | b"notblocked"
                | b"unblocked"
                | b"noblocker"
                | b"noblockers"
        )
}

/// Parses a priority such as `2`, `1.5`, `P1` or `high`. A lower number is more urgent.
pub fn priority(word: &str) -> Option<f64> {
    let word = word.trim_matches(|c: char| !c.is_alphanumeric() && c != '-');
    let number = word.trim_start_matches(['P', 'p']).parse::<f64>();
    let named = || match Folded::new(word).as_bytes() {
        b"critical" | b"urgent" | b"highest" | b"blocker" => Some(0.0),
        b"high" | b"must" | b"musthave" => Some(1.0),
        b"medium" | b"med" | b"normal" | b"should" | b"shouldhave" => Some(2.0),
        b"low" | b"could" | b"couldhave" => Some(3.0),
        b"lowest" => Some(4.0),
        _ => None,
    };
    number.ok().filter(|number| number.is_finite()).or_else(named)
}

/// The ids in a list such as `US-001, US-002`.
pub fn ids(list: &str) -> impl Iterator<Item = String> {
    list.split([',', ';'])
        .map(|id| id.trim().trim_matches(['`', '#']))
        .filter(|id| !id.is_empty() && !id.eq_ignore_ascii_case("none"))
        .map(str::to_owned)
}
