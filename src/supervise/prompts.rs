//! The built-in prompts. Each is written for an agent with no context, and is followed by the
//! briefing.

/// What a prompt asks of the agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Kind {
    /// Interview a person, and write the specs
    Spec,
    /// Turn the specs into small stories, each with a check
    Plan,
    /// Build one story
    Build,
    /// Test one untested behaviour
    Coverage,
    /// Fix one kind of linter warning
    Lint,
    /// Merge one piece of duplicated code
    Duplication,
    /// Tidy one thing that misleads
    Entropy,
    /// Judge one finished story, in a gate with on = "done"
    Review,
}

pub fn text(kind: Kind) -> &'static str {
    match kind {
        Kind::Spec => include_str!("../../prompts/spec.md"),
        Kind::Plan => include_str!("../../prompts/plan.md"),
        Kind::Build => include_str!("../../prompts/build.md"),
        Kind::Coverage => include_str!("../../prompts/coverage.md"),
        Kind::Lint => include_str!("../../prompts/lint.md"),
        Kind::Duplication => include_str!("../../prompts/duplication.md"),
        Kind::Entropy => include_str!("../../prompts/entropy.md"),
        Kind::Review => include_str!("../../prompts/review.md"),
    }
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::*;

    #[test]
    fn every_prompt_asks_for_pinned_lessons_and_names_no_way_round_the_gates() {
        for &kind in Kind::value_variants() {
            // A reviewer is a gate, and may change nothing.
            assert_eq!(text(kind).contains("ralph-git note --pin"), kind != Kind::Review);
            for word in ["RALPH_OVERRIDE", "RALPH_SKIP", "RALPH_MODE", "--accept", "--no-verify"] {
                assert!(!text(kind).contains(word), "{kind:?} mentions {word}");
            }
        }
    }
}
