//! Incremental parsing of successive versions of a plan.
//!
//! A loop changes only a story or two in each commit. Parsing all the other stories again would
//! take a large share of the time spent reading history.

use std::ops::Range;
use std::sync::Arc;

use super::format::Format;
use super::{Plan, PlanError, Reader, SIZE_LIMIT, Story};
use crate::util::encoding::Decoded;

/// A parser with the same results as [`super::parse`]. It is faster when a version is close to the
/// previous version.
#[derive(Default)]
pub struct Versions(Option<Version>);

struct Version {
    text: String,
    format: Box<dyn Format>,
    plan: Arc<Plan>,
    /// The span of each story in the text.
    spans: Vec<Range<usize>>,
}

impl Versions {
    pub fn parse(&mut self, path: &str, bytes: &[u8]) -> Result<Arc<Plan>, PlanError> {
        let text = Decoded::new(bytes).text;
        let reader = Reader::default();
        let format = reader.choose(path, &text).map_err(|fault| fault.in_file(path, &text));
        let previous = self.0.as_ref().filter(|_| bytes.len() <= SIZE_LIMIT);
        let (plan, spans) =
            match previous.and_then(|last| last.reparse(&*format.as_ref().ok()?.1, &text)) {
                Some(parsed) => parsed,
                None => reader.parse_with_spans(path, bytes)?,
            };
        let plan = Arc::new(plan);
        self.0 = Some(Version { text: text.into(), format: format?.1, plan: plan.clone(), spans });
        Ok(plan)
    }
}

impl Version {
    /// Parses only the stories that differ in `text`. Returns `None` if a full parse is needed,
    /// because a story's id or something outside the stories changed.
    fn reparse(&self, format: &dyn Format, text: &str) -> Option<(Plan, Vec<Range<usize>>)> {
        let changed = differing(self.text.as_bytes(), text.as_bytes());
        let first = self.spans.iter().rposition(|span| span.start < changed.start)?;
        let last = self.spans.iter().position(|span| span.end > changed.end)?;
        let shifted = |offset: usize| (offset + text.len()).checked_sub(self.text.len());
        let (start, end) = (self.spans[first].start, self.spans[last].end);
        let old = self.format.read_fragment(self.text.get(start..end)?)?;
        let new = format.read_fragment(text.get(start..shifted(end)?)?)?;
        let mut pairs = old.items.iter().zip(&new.items);
        let is_alike = self.plan.flaws.is_empty()
            && new.depth <= old.depth
            && [old.items.len(), new.items.len()] == [(first..=last).count(); 2]
            && pairs.all(|(old, new)| old.story.id == new.story.id && !new.flags_disagree);
        if !is_alike {
            return None;
        }
        let (mut plan, mut spans) = (Plan::clone(&self.plan), self.spans.clone());
        for (index, item) in (first..).zip(new.items) {
            let Story { id, has_id, .. } = std::mem::take(&mut plan.stories[index]);
            plan.stories[index] = Story { id, has_id, ..item.story };
            spans[index] = start + item.span.start..start + item.span.end;
        }
        for span in &mut spans[last + 1..] {
            *span = shifted(span.start)?..shifted(span.end)?;
        }
        Some((plan, spans))
    }
}

/// The span of `old` that is left after removing the prefix and suffix that it shares with `new`.
fn differing(old: &[u8], new: &[u8]) -> Range<usize> {
    /// Comparing slices is much faster than comparing single bytes.
    const STRIDE: usize = 64;
    let same = |(old, new): &(&[u8], &[u8])| old == new;
    let start =
        old.chunks_exact(STRIDE).zip(new.chunks_exact(STRIDE)).take_while(same).count() * STRIDE;
    let start = start + old[start..].iter().zip(&new[start..]).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[start..], &new[start..]);
    let tail =
        old.rchunks_exact(STRIDE).zip(new.rchunks_exact(STRIDE)).take_while(same).count() * STRIDE;
    let (old, new) = (&old[..old.len() - tail], &new[..new.len() - tail]);
    let tail = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
    start..start + old.len() - tail
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};

    use super::*;

    const PLAN: &str = r#"{"branchName": "b", "phases": [{"name": "One", "tasks": [
        {"id": "A", "title": "Café", "passes": false, "steps": ["x"]},
        {"title": "No id", "passes": false}, {"id": "C", "title": "Codes", "passes": true}]},
        {"name": "Two", "tasks": [{"id": "D", "passes": false}]}]}"#;

    /// Each pair replaces an occurrence of its first string with its second.
    #[rustfmt::skip]
    const EDITS: &[(&str, &str)] = &[
        ("false", "true"), ("true", "false"), ("false", "\"maybe\""), ("é", "è"), ("\"A\"", "\"C\""),
        ("passes", "notes"), ("passes", "_passes"), ("\"title\"", "\"done\": true, \"title\""),
        ("\"passes\"", "\"tasks\": [{\"passes\": true}], \"passes\""), ("\"passes\"", "// }\n\"passes\""),
        ("\"passes\"", "\"passes\": true}, {\"passes\""), ("}, {", "}], \"meta\": [{"), ("tasks", "epics"),
        ("\"passes\"", "\"check\": 1, \"passes\""), ("Codes", "Co\0des"), ("\"b\"", "\"c\""), (", ", " "),
    ];

    proptest! {
        #![proptest_config(crate::util::testing::seeded(1000))]

        #[test]
        fn each_version_reads_as_it_would_alone(
            edits in prop::collection::vec((select(EDITS), any::<Index>()), 1..6),
        ) {
            let (mut versions, mut text) = (Versions::default(), PLAN.to_owned());
            versions.parse("prd.json", text.as_bytes()).unwrap();
            for ((from, to), which) in edits {
                let places: Vec<_> = text.match_indices(from).map(|found| found.0).collect();
                if !places.is_empty() {
                    let at = *which.get(&places);
                    text.replace_range(at..at + from.len(), to);
                }
                let alone = crate::parse::plan::parse("prd.json", text.as_bytes()).map(Arc::new);
                prop_assert_eq!(versions.parse("prd.json", text.as_bytes()), alone, "{}", text);
            }
        }
    }

    #[test]
    fn flag_changes_are_parsed_incrementally_but_deeper_nesting_is_not() {
        let mut versions = Versions::default();
        versions.parse("prd.json", PLAN.as_bytes()).unwrap();
        let last = versions.0.unwrap();
        let (plan, _) = last.reparse(&*last.format, &PLAN.replacen("false", "true", 2)).unwrap();
        assert_eq!((plan.done(), plan.stories[1].id.as_str()), (3, "2"));
        assert!(last.reparse(&*last.format, &PLAN.replace("[\"x\"]", "[[\"x\"]]")).is_none());
    }
}
