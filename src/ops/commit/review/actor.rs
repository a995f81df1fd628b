//! Who is committing, as the environment tells it.

use std::env;

use crate::git::Digest;
use crate::parse::stamp::{Mode, Stamp};
use crate::util::error::{Error, Result};
use crate::util::text;

/// The variable that each agent sets in its shell, and whether its value is new for each start.
/// `CLAUDECODE` and `CURSOR_TRACE_ID` are not here, because people's own terminals have them too.
const AGENTS: &[(&str, &str, bool)] = &[
    ("claude", "CLAUDE_CODE_SESSION_ID", true),
    ("codex", "CODEX_THREAD_ID", true),
    ("amp", "AMP_CURRENT_THREAD_ID", true),
    ("copilot", "COPILOT_AGENT_SESSION_ID", true),
    ("antigravity", "ANTIGRAVITY_AGENT", false),
    ("augment", "AUGMENT_AGENT", false),
    ("cline", "CLINE_ACTIVE", false),
    ("codex", "CODEX_SANDBOX", false),
    ("copilot", "COPILOT_AGENT", false),
    ("copilot", "COPILOT_CLI", false),
    ("cursor", "CURSOR_AGENT", false),
    ("gemini", "GEMINI_CLI", false),
    ("goose", "GOOSE_TERMINAL", false),
    ("opencode", "OPENCODE", false),
    ("qwen", "QWEN_CODE", false),
];

/// Any agent may set this to its own name.
const ANY_AGENT: &str = "AI_AGENT";

#[derive(Clone, Debug, Default)]
pub struct Actor {
    pub agent: Option<String>,
    /// A short hash, since the text may be a session's secret.
    pub context: Option<String>,
    pub mode: Option<Mode>,
    /// Why a person overrides the rules.
    pub overrides: Option<String>,
    /// The gates that a person skips, or `all`.
    pub skips: Vec<String>,
    /// Whether to apply a loop's rules even outside a loop.
    pub is_distrusted: bool,
}

/// The variables that mark a process as an agent's.
pub fn agent_variables() -> impl Iterator<Item = &'static str> {
    AGENTS.iter().map(|agent| agent.1).chain([ANY_AGENT])
}

impl Actor {
    pub fn from_environment() -> Result<Self> {
        let agent = AGENTS
            .iter()
            .find_map(|&(name, key, is_unique)| Some((name, variable(key)?, is_unique)));
        let session = agent.as_ref().filter(|agent| agent.2).map(|agent| agent.1.clone());
        let mode = variable("RALPH_MODE").filter(|word| word != "build").map(|word| {
            Mode::from_word(&word).ok_or_else(|| {
                Error::invalid(format!(
                    "RALPH_MODE is '{}', which is no mode",
                    text::line(&word, 40)
                ))
                .hint("leave it out for ordinary work: unset RALPH_MODE")
            })
        });
        let skips = variable("RALPH_SKIP").unwrap_or_default();
        Ok(Self {
            agent: agent.map(|agent| agent.0.to_owned()).or_else(unlisted_agent),
            context: variable("RALPH_CONTEXT").or(session).map(|context| Self::label(&context)),
            mode: mode.transpose()?,
            overrides: variable("RALPH_OVERRIDE"),
            skips: skips
                .split(',')
                .map(str::trim)
                .filter(|name| !name.is_empty())
                .map(str::to_owned)
                .collect(),
            is_distrusted: false,
        })
    }

    /// What `Ralph-Context` says for this value of `RALPH_CONTEXT`.
    pub fn label(context: &str) -> String {
        format!("{:.8}", Digest::default().add(context).hex())
    }

    pub fn in_loop(&self) -> bool {
        (self.agent.is_some() || self.context.is_some()) && self.mode != Some(Mode::Attended)
    }

    /// Whether a loop is asking for an override or a skip, which only a person may do.
    pub fn needs_a_person(&self) -> bool {
        (self.in_loop() || self.is_distrusted)
            && (self.overrides.is_some() || !self.skips.is_empty())
    }

    pub fn skips(&self, name: &str) -> bool {
        self.skips.iter().any(|skip| skip == "all" || skip == name)
    }

    /// The part of a stamp that the rules read.
    pub fn draft(&self) -> Stamp {
        let mut draft = Stamp {
            agent: self.agent.clone(),
            context: self.context.clone(),
            mode: self.mode,
            ..Stamp::default()
        };
        if self.is_distrusted {
            draft.context.get_or_insert_default();
            draft.mode = draft.mode.filter(|&mode| mode != Mode::Attended);
        }
        draft.overridden = self.overrides.clone().filter(|_| !draft.in_loop());
        draft
    }
}

/// The name in [`ANY_AGENT`], without any version or other text after it.
fn unlisted_agent() -> Option<String> {
    let value = variable(ANY_AGENT)?;
    let name = value.split(|c: char| !c.is_ascii_alphabetic() && c != '-').next();
    let name = name.filter(|name| (1..=40).contains(&name.len()) && *name != "true");
    Some(name.unwrap_or("unknown").to_ascii_lowercase())
}

fn variable(name: &str) -> Option<String> {
    let value = env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}
