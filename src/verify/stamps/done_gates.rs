//! What is not known of the gates with `on = "done"`.

use super::TipResult;
use super::range::CommitRange;
use crate::parse::config::{Config, Level};
use crate::util::text;
use crate::verify::{Finding, Kind};

/// An error for each gate that has yet to run for a story. A later valid stamp does not make up
/// for one, as it does for other gates. `tip` is what a replay found.
pub fn still_due(range: &CommitRange, config: &Config, tip: Option<TipResult>) -> Vec<Finding> {
    let is_replayed = |name| tip.is_some() && config.gate(name).is_some_and(|gate| gate.replay);
    let mut findings = Vec::new();
    for (story, record) in range.at_tip.state.gated_stories() {
        let Some(flip) = record.flip.filter(|&flip| range.contains(flip)) else { continue };
        for gate in record.due_gates().filter(|name| !is_replayed(name)) {
            let (id, gate) = (text::line(&story.id, 80), text::line(gate, 80));
            let message = format!("no stamp says that story {id} passed gate `{gate}`");
            let finding = Finding::about(Kind::IncompleteStamp, Level::Error, vec![flip], message);
            let finding = Finding { stories: vec![story.id.clone()], ..finding };
            findings.push(finding.hint("run the gate, and stamp it: ralph-git sync"));
        }
    }
    findings
}

/// A note that names the gates which a replay leaves out.
pub fn not_replayed(range: &CommitRange, config: &Config) -> Option<Finding> {
    let gates = config.gates.iter().filter(|gate| !gate.replay);
    let names = text::list(gates.map(|gate| format!("`{}`", text::line(&gate.name, 80))), 5);
    let message = format!("gate {names} has `replay = false`, so its stamps were believed");
    (!names.is_empty())
        .then(|| Finding::about(Kind::NotReplayed, Level::Note, vec![range.tip], message))
}
