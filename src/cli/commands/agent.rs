//! The `agent-hook` command, and what `install` and `uninstall` do for an agent's own hooks.

use clap::builder::PossibleValuesParser;
use serde_json::Value;

use super::Session;
use crate::cli::agent_hooks::agents::{self, AGENTS, Protocol};
use crate::cli::agent_hooks::{Call, Input, LOOP_WORDS, Reply, settings, skill};
use crate::cli::output::{self, Page};
use crate::git::Repo;
use crate::parse::config::Config;
use crate::util::error::{Context, Exit, Result};
use crate::util::{process, text};

/// Large, because an event includes the whole of a file that the agent writes.
const INPUT_LIMIT: u64 = 16 << 20;

/// Answer an agent's hook event from standard input. The agent's settings call this
#[derive(clap::Args)]
pub struct Args {
    /// The agent whose settings have the hook
    #[arg(default_value = "claude", value_parser = names())]
    agent: String,
    /// The most turns that a loop may take inside one conversation
    #[arg(long, value_name = "N", default_value_t = 0)]
    turns: u32,
}

fn names() -> PossibleValuesParser {
    PossibleValuesParser::new(AGENTS.iter().map(|agent| agent.name))
}

impl Args {
    /// Always succeeds and shows an error as a message, because exit code 2 would block the user.
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        process::end_with_parent();
        let hooks = agents::named(&self.agent).and_then(|agent| agent.hooks.as_ref());
        let protocol = hooks.map_or(Protocol::Claude, |hooks| hooks.protocol);
        let answer = self.answer(session, protocol).unwrap_or_else(|error| {
            session.tell(&output::error(&error));
            Reply::Message(text::line(&format!("ralph-git: {error}"), 600)).to_json(protocol, "")
        });
        if let Some(answer) = answer {
            session.console.out(&format!("{answer}\n"));
        }
        Ok(Exit::Fine)
    }

    fn answer(&self, session: &Session, protocol: Protocol) -> Result<Option<Value>> {
        let bytes = session.console.input(INPUT_LIMIT).cannot("read the agent's event")?;
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let input = Input::read(&serde_json::from_slice(json).cannot("read the agent's event")?);
        let open = || Repo::open(input.cwd.as_ref().unwrap_or(&session.dir));
        let call = Call { input: &input, protocol, turns: self.turns, console: session.console };
        let Some(guest) = input.guest.filter(|_| protocol == Protocol::Claude) else {
            return Ok(call.answer(open)?.to_json(protocol, &input.name));
        };
        // If the agent has hooks of its own as well, it would get every answer twice.
        let has_own = |repo: Repo| {
            let mut own = agents::all_hooks().filter(|hooks| hooks.protocol == guest);
            own.any(|hooks| repo.work_dir().is_some_and(|root| settings::is_installed(root, hooks)))
        };
        let reply = if open().is_ok_and(has_own) { Reply::Nothing } else { call.answer(open)? };
        Ok(reply.to_guests_json(guest, &input.name))
    }
}

/// The options of `install` that concern an agent's own hooks.
#[derive(clap::Args)]
pub struct InstallArgs {
    /// Add a skill file for this agent, and hooks of its own that brief it and stop it from
    /// disabling the git hooks. May be repeated
    #[arg(long = "agent", value_name = "NAME", value_delimiter = ',', value_parser = names())]
    agents: Vec<String>,
    /// With --agent, also let a conversation run a loop of up to TURNS turns
    #[arg(long = "loop", value_name = "TURNS", num_args = 0..=1, default_missing_value = "20")]
    #[arg(requires = "agents", value_parser = clap::value_parser!(u32).range(1..))]
    turns: Option<u32>,
    /// The same as --agent claude
    #[arg(long)]
    claude: bool,
    /// The same as --agent claude --loop
    #[arg(long, value_name = "TURNS", num_args = 0..=1, default_missing_value = "20")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    claude_loop: Option<u32>,
}

impl InstallArgs {
    pub(super) fn install(&self, repo: &Repo, session: &Session) -> Result<()> {
        for agent in &AGENTS {
            let is_claude = agent.name == "claude";
            let turns = self.claude_loop.filter(|_| is_claude).or(self.turns);
            let is_implied = is_claude && (self.claude || self.claude_loop.is_some());
            if !is_implied && !self.agents.iter().any(|name| name == agent.name) {
                continue;
            }
            let (root, config) = (repo.root()?, Config::from_working_tree(repo)?);
            let commit_timeout = settings::commit_timeout(&config.unwrap_or_default());
            settings::install(root, agent, commit_timeout, turns)?;
            let mut written =
                Vec::from_iter(agent.hooks.as_ref().map(|it| format!("its hooks in {}", it.file)));
            written.extend(skill::install(root, agent)?.map(|path| format!("a skill in {path}")));

            let mut page = Page::default();
            if !written.is_empty() {
                let written = written.join(", and ");
                page.line("")
                    .line(&format!("{} has {written}. Commit to share them.", agent.title));
            }
            if is_claude {
                let time = humantime::format_duration(commit_timeout);
                page.line(&format!("Its commands may now take {time} or more."));
            }
            if let Some(caveat) = agent.caveat {
                page.line(caveat);
            }
            if turns.is_some() {
                page.line(&match agent.hooks {
                    Some(_) => format!("To start a loop in a conversation, send: {LOOP_WORDS}"),
                    None => {
                        "It has no hooks for a loop in a conversation; use `ralph-git run`.".into()
                    }
                });
            }
            session.show(&page);
        }
        Ok(())
    }
}

/// Removes our hooks and skill files from every agent's folders.
pub(super) fn uninstall(repo: &Repo, session: &Session) -> Result<()> {
    let Some(root) = repo.work_dir() else { return Ok(()) };
    for agent in &AGENTS {
        let mut page = Page::default();
        if let Some(path) = skill::uninstall(root, agent)? {
            page.line(&format!("Removed {path}."));
        }
        if let Some(hooks) = &agent.hooks
            && settings::uninstall(root, hooks)?
        {
            page.line(&format!("Removed ralph-git's entries from {}.", hooks.file));
        }
        session.show(&page);
    }
    Ok(())
}
