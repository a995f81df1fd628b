//! Reads a stamp from trailers, and writes it as trailers.

use super::{Comments, Message, Mode, Outcome, Results, Stamp, decode, encode, keys};
use crate::git::Oid;
use crate::util::text;

/// Removes from `message` the claims of every stamp that was made for a different tree. A squashed
/// commit's message can contain several stamps.
pub fn without_stale_claims(message: &str, tree: Oid) -> String {
    let value = |line: &'_ str, key: &str| {
        Some(line.strip_prefix(key)?.strip_prefix(':')?.trim().to_owned())
    };
    let paragraphs = message.split_inclusive("\n\n").flat_map(|paragraph| {
        let is_stale = paragraph
            .lines()
            .filter_map(|line| value(line, keys::TREE))
            .any(|named| Oid::from_hex(named.as_bytes()).ok() != Some(tree));
        let is_claim = move |line: &str| keys::CLAIMS.iter().any(|key| value(line, key).is_some());
        paragraph.split_inclusive('\n').filter(move |line| !(is_stale && is_claim(line)))
    });
    paragraphs.collect()
}

impl Stamp {
    /// Reads the stamp in a commit message. A message without a stamp gives the default value.
    pub fn read(message: &str) -> Self {
        Self::from_trailers(Message::parse(message, &Comments::default()).trailers())
    }

    /// Reads every stamp in a message, wherever it stands. A squash quotes the stamps of the commits
    /// that it replaces.
    pub fn read_all(message: &str) -> Vec<Self> {
        let lines: Vec<_> = message.lines().map(str::trim).collect();
        let paragraphs = lines.split(|line| line.is_empty());
        let read = |lines: &[&str]| {
            Self::from_trailers(lines.iter().filter_map(|line| line.split_once(':')))
        };
        paragraphs.map(read).filter(|stamp| *stamp != Self::default()).collect()
    }

    pub(super) fn from_trailers<'a>(trailers: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let mut stamp = Self::default();
        for (key, value) in trailers {
            if let Some(key) = keys::ALL.iter().find(|known| known.eq_ignore_ascii_case(key)) {
                stamp.set(key, value);
            }
        }
        stamp
    }

    fn set(&mut self, key: &str, value: &str) {
        let words = || value.split([' ', '\t', ',']).filter(|word| !word.is_empty());
        let pairs = || words().filter_map(|word| word.rsplit_once('='));
        let numbers = || {
            let parsed =
                pairs().filter_map(|(name, number)| Some((decode(name), number.parse().ok()?)));
            parsed.filter(|(_, number): &(String, f64)| number.is_finite()).collect()
        };
        let text = || Some(value.to_owned()).filter(|value| !value.is_empty());
        match key {
            keys::ITERATION => self.iteration = value.parse().ok(),
            keys::STORY => self.stories.extend(words().map(decode)),
            keys::DONE => self.done.extend(words().map(decode)),
            keys::CLAIMED => self.claimed.extend(words().map(decode)),
            keys::PROGRESS => {
                let halves = value.split_once('/');
                self.progress =
                    halves.and_then(|(done, all)| done.parse().ok().zip(all.parse().ok()));
            }
            keys::GATES => {
                let results = pairs().map(|(name, word)| (decode(name), Outcome::from_word(word)));
                self.results = Some(Results(results.collect()));
            }
            keys::METRIC => self.metrics = numbers(),
            keys::BEST_VALUE => self.best_values = numbers(),
            keys::REJECTED => self.rejected = value.parse().unwrap_or(0),
            keys::AGENT => self.agent = text(),
            keys::CONTEXT => self.context = text(),
            keys::MODE => self.mode = Mode::from_word(value),
            keys::OVERRIDE => self.overridden = text(),
            keys::REVERTS => {
                self.reverts.extend(words().filter_map(|id| Oid::from_hex(id.as_bytes()).ok()))
            }
            keys::ACTION => self.action = serde_json::from_value(value.into()).ok(),
            keys::TREE => self.tree = text(),
            _ => self.proofs.set(key, value),
        }
    }

    /// The trailers, one per line.
    pub fn lines(&self) -> Vec<String> {
        let list = |items: Vec<String>| Some(items.join(" ")).filter(|list| !list.is_empty());
        let names = |names: &[String]| list(names.iter().map(|name| encode(name)).collect());
        let numbers = |pairs: &[(String, f64)]| {
            list(pairs.iter().map(|(name, number)| format!("{}={number}", encode(name))).collect())
        };
        let results = [
            (keys::ITERATION, self.iteration.map(|number| number.to_string())),
            (keys::STORY, names(&self.stories)),
            (keys::DONE, names(&self.done)),
            (keys::CLAIMED, names(&self.claimed)),
            (keys::PROGRESS, self.progress.map(|(done, all)| format!("{done}/{all}"))),
            (keys::GATES, self.results.as_ref().map(Results::to_string)),
            (keys::METRIC, numbers(&self.metrics)),
            (keys::BEST_VALUE, numbers(&self.best_values)),
        ];
        let labels = [
            (keys::REJECTED, (self.rejected > 0).then(|| self.rejected.to_string())),
            (keys::AGENT, self.agent.clone()),
            (keys::CONTEXT, self.context.clone()),
            (keys::MODE, self.mode.map(|mode| mode.to_string())),
            (keys::OVERRIDE, self.overridden.as_ref().map(|why| text::line(why, 500))),
            (keys::REVERTS, list(self.reverts.iter().map(Oid::to_string).collect())),
            (keys::ACTION, self.action.map(|action| action.to_string())),
            (keys::TREE, self.tree.clone()),
        ];
        let values = results.into_iter().chain(self.proofs.trailers()).chain(labels);
        values.filter_map(|(key, value)| Some(format!("{key}: {}", value?))).collect()
    }
}
