//! Tests of behaviour that a story says must stay, and that its work takes away.

use super::{Remedy, Weakening};
use crate::history::rules::support::evidence::Evidence;
use crate::history::rules::support::intent;
use crate::history::rules::support::test_changes::{self, Sketched, Suite};
use crate::history::rules::support::topic::Topic;
use crate::history::state::Step;
use crate::parse::code::tests::assertion_lines;
use crate::util::error::Result;
use crate::util::text;

/// A criterion with one of these words is about what the code does already.
const STAYS: &str = "still stay stays working unchanged";

/// One that has any of these too may be about what goes.
const GOES: &str = "no not remove removed delete deleted replace replaced instead";

/// "Drafts stay hidden", and the test "lists posts without drafts" gets another title and other
/// assertions, so that no test speaks of drafts any more.
pub fn dropped_promises(step: &Step, files: &[Sketched]) -> Result<Vec<Weakening>> {
    let criteria = intent::stories(step).flat_map(|story| &story.criteria);
    let promises: Vec<_> =
        criteria.filter(|it| text::says(it, STAYS) && !text::says(it, GOES)).collect();
    if promises.is_empty() || !files.iter().any(|it| it.new.may_lose_title(&it.old)) {
        return Ok(Vec::new());
    }
    let suites = files.iter().map(|it| it.parse(step)).collect::<Result<Vec<_>>>()?;
    let titles = suites.iter().flat_map(|suite| suite.new.iter().map(|it| it.name.as_str()));
    let (titles, mut found) = (Vec::from_iter(titles).join(" "), Vec::new());
    for suite @ Suite { change, .. } in suites.iter().filter(|it| it.change.new.is_some()) {
        let (old, new) = step.repo.texts(change)?.unwrap_or_default();
        let dropped = suite.removed().into_iter().filter(|it| it.runs()).filter_map(|test| {
            let code = test_changes::code_of(test, &suite.old, &old);
            let (line, lost) = assertion_lines(&code).find(|(_, line)| !new.contains(line))?;
            let promise = promises.iter().find(|promise| {
                let shared = Topic::of_text(promise).shared_with(&test.name);
                shared.overlap(&titles) < shared.len()
            })?;
            Some(Weakening {
                title: test.name.clone(),
                what: format!(
                    "is gone although the story says \"{}\". The old file had it at",
                    text::line(promise, 120)
                ),
                evidence: Evidence::new(&change.path, test.line + line - 1, lost),
                lost: vec![lost.trim_end_matches(';').to_owned()],
                remedy: Remedy::None,
                is_mild: false,
            })
        });
        found.extend(dropped);
    }
    Ok(found)
}
