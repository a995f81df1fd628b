//! Answers Claude Code's hook events: briefs a new conversation, refuses tool calls that would
//! switch the git hooks off, and runs a loop inside a conversation.

mod conversation;
mod guard;
pub mod settings;

use std::path::PathBuf;

use conversation::Conversation;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::cli::output::briefing;
use crate::git::Repo;
use crate::history::walk::History;
use crate::ops::commit::review::Actor;
use crate::ops::install::hooks::HooksOff;
use crate::ops::resume;
use crate::ops::resume::Options;
use crate::parse::stamp::Mode;
use crate::supervise::prompts;
use crate::supervise::prompts::Kind;
use crate::util::console::Console;
use crate::util::error::{Exit, Result};
use crate::util::text;

/// A message that begins with these words starts the loop in its conversation.
pub const LOOP_WORDS: &str = "ralph-git loop";

/// Claude Code submits a background task's result as a prompt that begins with this tag.
const TASK_NOTIFICATION: &str = "<task-notification>";

/// What Claude Code writes to a hook's standard input.
#[derive(Deserialize)]
pub struct Input {
    #[serde(default)]
    session_id: String,
    /// The conversation's current folder, which may be in a separate worktree.
    pub cwd: Option<PathBuf>,
    #[serde(flatten)]
    event: Event,
}

#[derive(Deserialize)]
#[serde(tag = "hook_event_name")]
enum Event {
    SessionStart,
    UserPromptSubmit {
        prompt: String,
    },
    PreToolUse {
        tool_input: guard::ToolInput,
    },
    Stop {
        last_assistant_message: Option<String>,
    },
    #[serde(other)]
    Other,
}

impl Input {
    /// The JSON to print, or `None` if there is nothing to say. `turns` limits the length of a
    /// loop.
    pub fn answer(
        &self,
        open: impl Fn() -> Result<Repo>,
        console: &dyn Console,
        turns: u32,
    ) -> Result<Option<Value>> {
        match &self.event {
            Event::SessionStart => {
                Ok(Some(context("SessionStart", &quick_briefing(&open()?, console)?)))
            }
            Event::PreToolUse { tool_input } => Ok(on_tool_use(tool_input)),
            Event::UserPromptSubmit { .. } | Event::Stop { .. } if self.session_id.is_empty() => {
                Ok(None)
            }
            Event::UserPromptSubmit { prompt } => {
                on_prompt(&Conversation::new(&open()?, &self.session_id), prompt.trim_start())
            }
            Event::Stop { last_assistant_message } => {
                let repo = open()?;
                let saw_marker = last_assistant_message.as_deref().is_some_and(resume::has_marker);
                let conversation = Conversation::new(&repo, &self.session_id);
                on_stop(&repo, console, &conversation, turns, saw_marker)
            }
            Event::Other => Ok(None),
        }
    }
}

fn context(event: &str, text: &str) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})
}

/// A briefing that trusts the stamps, since opening a conversation must not wait for the gates.
fn quick_briefing(repo: &Repo, console: &dyn Console) -> Result<String> {
    let history = History::open(repo, console, repo.head()?, Default::default())?;
    Ok(briefing::briefing(
        &resume::assess_from_stamps(&history)?,
        HooksOff::find(history.repo).as_ref(),
    ))
}

fn on_tool_use(tool_input: &guard::ToolInput) -> Option<Value> {
    // This is the environment that Claude Code was started with, not that of its shell.
    if Actor::from_environment().is_ok_and(|actor| actor.mode == Some(Mode::Attended)) {
        return None;
    }
    let reason = format!(
        "ralph-git: this would {}, and then nothing would check the next commit. \
         Only a person may do this, from their own terminal, so leave that part out. \
         If a commit was refused, run `ralph-git check` to see why, and fix the cause. \
         If you cannot fix it, run `ralph-git story block ID -m \"why\"`.",
        guard::objection(tool_input)?
    );
    Some(json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": reason,
    }}))
}

/// Starts the loop on [`LOOP_WORDS`]. Any other message ends it, since a person has taken over.
fn on_prompt(conversation: &Conversation, prompt: &str) -> Result<Option<Value>> {
    let rest = prompt.strip_prefix(LOOP_WORDS);
    if rest.is_some_and(|rest| rest.is_empty() || rest.starts_with([':', '\n', '\r'])) {
        conversation.set_turns(1)?;
        let task = format!(
            "The user has started a loop in this conversation. \
             Each of your turns is one iteration. For the first briefing, run \
             `ralph-git resume`; the later ones will be given to you.\n\n{}",
            prompts::text(Kind::Build)
        );
        return Ok(Some(context("UserPromptSubmit", &task)));
    }
    if prompt.starts_with(TASK_NOTIFICATION) || conversation.turns().is_none() {
        return Ok(None);
    }
    conversation.end()?;
    Ok(Some(loop_ended("your message has ended the loop")))
}

/// Sends the agent back for another turn while work remains.
fn on_stop(
    repo: &Repo,
    console: &dyn Console,
    conversation: &Conversation,
    limit: u32,
    saw_marker: bool,
) -> Result<Option<Value>> {
    let Some(turns) = conversation.turns() else { return Ok(None) };
    // End the loop first, so that an error below cannot leave it running for ever.
    conversation.end()?;
    let history = History::open(repo, console, repo.head()?, Default::default())?;
    let options = Options { saw_marker, ..Options::default() };
    let situation = resume::assess(&history, &Actor::from_environment()?, options)?;
    if situation.verdict.exit() != Exit::Fine {
        let words =
            anstream::adapter::strip_str(briefing::final_message(&situation).as_str()).to_string();
        return Ok(Some(json!({"systemMessage": words.trim_end()})));
    }
    if turns >= limit {
        let limit = text::count(limit as usize, "turn");
        return Ok(Some(loop_ended(&format!("work remains, but the loop has had its {limit}"))));
    }
    conversation.set_turns(turns + 1)?;
    let reason = format!(
        "Work remains. This is turn {} of at most {limit}: build one story, commit it, and stop.\n\n{}",
        turns + 1,
        briefing::briefing(&situation, HooksOff::find(history.repo).as_ref())
    );
    Ok(Some(json!({"decision": "block", "reason": reason})))
}

fn loop_ended(why: &str) -> Value {
    json!({"systemMessage": format!("ralph-git: {why}. To start it again, send: {LOOP_WORDS}")})
}
