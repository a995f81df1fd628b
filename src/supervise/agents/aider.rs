//! Aider. It makes its own commits with `--no-verify`, which does not skip prepare-commit-msg, so
//! the gates still run.

use regex::regex;

use super::{AgentEvent, Format, Preset};
use crate::ops::journal::Usage;

pub const PRESET: Preset = Preset {
    name: "aider",
    command: &[
        "aider",
        "--yes-always",
        // `--yes-always` would also agree to upgrade Aider, opt in to analytics, open a browser,
        // and fetch any URL in a gate's output.
        "--no-check-update",
        "--no-analytics",
        "--no-show-release-notes",
        "--no-show-model-warnings",
        "--no-detect-urls",
        // Uncommitted work has failed the gates, and Aider would try to commit it before fixing it.
        "--no-dirty-commits",
        "--no-pretty",
        "--no-fancy-input",
        "--message-file",
        "{prompt_file}",
    ],
    variables: &[],
    permissions: "runs with its permission prompts turned off",
    restrictions: Some(
        "You cannot run commands. Edit the plan and the log as files, in the same reply as the \
         code: set the story's flag when it is done. Your edits are checked, and committed for you.",
    ),
    reports_cost: true,
    format: Format::Text(read),
};

fn read(line: &str) -> Vec<AgentEvent> {
    let starts = |starts: &[&str]| starts.iter().any(|start| line.starts_with(start));
    if starts(&["Tokens: ", "Cost: "]) {
        vec![AgentEvent::Notice(line.into()), AgentEvent::Usage(usage(line)), AgentEvent::Succeeded]
    } else if starts(&["litellm."]) {
        // Aider exits with 0 even when it never reached the model.
        vec![AgentEvent::Failed(line.into())]
    } else if starts(&["Applied edit to ", "Commit "]) {
        vec![AgentEvent::Notice(line.into())]
    } else {
        vec![AgentEvent::Message(line.into())]
    }
}

/// Reads "Tokens: 2.4k sent, 120 received. Cost: $0.01 message, $0.03 session.", or either half.
fn usage(line: &str) -> Usage {
    let counts =
        regex!(r"([\d.]+)(k?) (?:sent|received)").captures_iter(line).filter_map(|found| {
            let scale = if found[2].is_empty() { 1.0 } else { 1000.0 };
            Some((found[1].parse::<f64>().ok()? * scale).round() as u64)
        });
    let cost = regex!(r"Cost: \$([\d.]+) message").captures(line);
    Usage {
        cost: cost.and_then(|found| found[1].parse().ok()),
        tokens: counts.reduce(u64::saturating_add),
    }
}
