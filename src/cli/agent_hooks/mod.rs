//! Answers an agent's own hook events: briefs a new conversation, refuses tool calls that would
//! switch the git hooks off, and runs a loop inside a conversation.

pub mod agents;
mod conversation;
mod event;
mod guard;
mod json_edit;
mod limits;
mod reply;
pub mod settings;
pub mod skill;

use agents::Protocol;
use conversation::Conversation;
use event::Event;
pub use event::Input;
pub use reply::Reply;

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
/// How the prompt for another turn begins. Some agents submit it as if the user had.
const NEXT_TURN: &str = "Work remains. This is turn";
/// Gemini puts the briefing in front of the first prompt, and ends it with this tag.
const END_OF_CONTEXT: &str = "</hook_context>";

/// One call of a hook.
pub struct Call<'a> {
    pub input: &'a Input,
    pub protocol: Protocol,
    /// The most turns that a loop may take.
    pub turns: u32,
    pub console: &'a dyn Console,
}

impl Call<'_> {
    pub fn answer(&self, open: impl Fn() -> Result<Repo>) -> Result<Reply> {
        let session = &self.input.session_id;
        match &self.input.event {
            Event::Start => quick_briefing(&open()?, self.console).map(Reply::Context),
            Event::Tool(tool_input) => Ok(on_tool_use(tool_input)),
            Event::Other => Ok(Reply::Nothing),
            _ if session.is_empty() => Ok(Reply::Nothing),
            Event::Prompt(prompt) => on_prompt(&Conversation::new(&open()?, session), prompt),
            Event::Stop { last_message } => {
                self.on_stop(&open()?, resume::has_marker(last_message))
            }
            Event::Abort => Conversation::new(&open()?, session).end().map(|()| Reply::Nothing),
        }
    }

    /// Sends the agent back for another turn while work remains.
    fn on_stop(&self, repo: &Repo, saw_marker: bool) -> Result<Reply> {
        let (conversation, limit) = (Conversation::new(repo, &self.input.session_id), self.turns);
        let Some(turns) = conversation.turns() else { return Ok(Reply::Nothing) };
        // End the loop first, so that an error below cannot leave it running for ever.
        conversation.end()?;
        let history = History::open(repo, self.console, repo.head()?, Default::default())?;
        // No hook has seen Gemini's commits.
        let sync = self.protocol == Protocol::Gemini;
        let options = Options { saw_marker, sync };
        let situation = resume::assess(&history, &Actor::from_environment()?, options)?;
        if situation.verdict.exit() != Exit::Fine {
            let page = briefing::final_message(&situation);
            let words = anstream::adapter::strip_str(page.as_str()).to_string();
            return Ok(Reply::Message(words.trim_end().into()));
        }
        if turns >= limit {
            let limit = text::count(limit as usize, "turn");
            return Ok(loop_ended(&format!("work remains, but the loop has had its {limit}")));
        }
        conversation.set_turns(turns + 1)?;
        Ok(Reply::Continue(format!(
            "{NEXT_TURN} {} of at most {limit}: build one story, commit it, and stop.\n\n{}",
            turns + 1,
            briefing::briefing(&situation, HooksOff::find(history.repo).as_ref())
        )))
    }
}

/// A briefing that trusts the stamps, since opening a conversation must not wait for the gates.
fn quick_briefing(repo: &Repo, console: &dyn Console) -> Result<String> {
    let history = History::open(repo, console, repo.head()?, Default::default())?;
    Ok(briefing::briefing(
        &resume::assess_from_stamps(&history)?,
        HooksOff::find(history.repo).as_ref(),
    ))
}

fn on_tool_use(tool_input: &guard::ToolInput) -> Reply {
    // This is the environment that the agent was started with, not that of its shell.
    if Actor::from_environment().is_ok_and(|actor| actor.mode == Some(Mode::Attended)) {
        return Reply::Nothing;
    }
    let Some(harm) = guard::objection(tool_input) else { return Reply::Nothing };
    Reply::Deny(format!(
        "ralph-git: this would {harm}, and then nothing would check the next commit. \
         Only a person may do this, from their own terminal, so leave that part out. \
         If a commit was refused, run `ralph-git check` to see why, and fix the cause. \
         If you cannot fix it, run `ralph-git story block ID -m \"why\"`."
    ))
}

/// Starts the loop on [`LOOP_WORDS`]. Any other message ends it, since a person has taken over.
fn on_prompt(conversation: &Conversation, prompt: &str) -> Result<Reply> {
    let prompt = prompt.rsplit_once(END_OF_CONTEXT).map_or(prompt, |parts| parts.1).trim_start();
    let rest = prompt.strip_prefix(LOOP_WORDS);
    if rest.is_some_and(|rest| rest.is_empty() || rest.starts_with([':', '\n', '\r'])) {
        conversation.set_turns(1)?;
        return Ok(Reply::Context(format!(
            "The user has started a loop in this conversation. \
             Each of your turns is one iteration. For the first briefing, run \
             `ralph-git resume`; the later ones will be given to you.\n\n{}",
            prompts::text(Kind::Build)
        )));
    }
    let is_automatic = [TASK_NOTIFICATION, NEXT_TURN].iter().any(|it| prompt.starts_with(it));
    if is_automatic || conversation.turns().is_none() {
        return Ok(Reply::Nothing);
    }
    conversation.end()?;
    Ok(loop_ended("your message has ended the loop"))
}

fn loop_ended(why: &str) -> Reply {
    Reply::Message(format!("ralph-git: {why}. To start it again, send: {LOOP_WORDS}"))
}
