//! The `claude-hook` command, and the options of `install` for Claude Code.

use super::Session;
use crate::cli::agent_hooks::{Input, settings};
use crate::cli::output::Page;
use crate::cli::{agent_hooks, output};
use crate::git::Repo;
use crate::parse::config::Config;
use crate::util::error::{Context, Exit, Result};
use crate::util::{process, text};

/// Large, because an event includes the whole of a file that the agent writes.
const INPUT_LIMIT: u64 = 16 << 20;

/// Answer a Claude Code hook event from standard input. Claude Code's settings call this
#[derive(clap::Args)]
pub struct Args {
    /// The most turns that a loop may take inside one conversation
    #[arg(long, value_name = "N", default_value_t = 0)]
    turns: u32,
}

impl Args {
    /// Always succeeds and shows an error as a message, because exit code 2 would block the user.
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        process::end_with_parent();
        let answer = self.answer(session).unwrap_or_else(|error| {
            session.tell(&output::error(&error));
            let message = text::line(&format!("ralph-git: {error}"), 600);
            Some(serde_json::json!({"systemMessage": message}))
        });
        if let Some(answer) = answer {
            session.console.out(&format!("{answer}\n"));
        }
        Ok(Exit::Fine)
    }

    fn answer(&self, session: &Session) -> Result<Option<serde_json::Value>> {
        let bytes = session.console.input(INPUT_LIMIT).cannot("read Claude Code's event")?;
        let input: Input = serde_json::from_slice(&bytes).cannot("read Claude Code's event")?;
        let open = || Repo::open(input.cwd.as_ref().unwrap_or(&session.dir));
        input.answer(open, session.console, self.turns)
    }
}

/// The options of `install` that concern Claude Code.
#[derive(clap::Args)]
pub struct InstallArgs {
    /// Add hooks to .claude/settings.json that brief Claude Code and stop it from disabling the git
    /// hooks
    #[arg(long)]
    claude: bool,
    /// Like --claude, and also let a conversation run a loop of up to TURNS turns
    #[arg(long, value_name = "TURNS", num_args = 0..=1, default_missing_value = "20")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    claude_loop: Option<u32>,
}

impl InstallArgs {
    pub(super) fn install(&self, repo: &Repo, session: &Session) -> Result<()> {
        if !self.claude && self.claude_loop.is_none() {
            return Ok(());
        }
        let commit_timeout =
            settings::commit_timeout(&Config::from_working_tree(repo)?.unwrap_or_default());
        settings::install(repo.root()?, commit_timeout, self.claude_loop)?;
        let mut page = Page::default();
        page.line("").line(&format!(
            "Claude Code's hooks are in {}, and its commands may take {} or more. \
             Commit that file to share them.",
            settings::FILE,
            humantime::format_duration(commit_timeout)
        ));
        if self.claude_loop.is_some() {
            page.line(&format!(
                "To start a loop in a conversation, send: {}",
                agent_hooks::LOOP_WORDS
            ));
        }
        session.show(&page);
        Ok(())
    }
}
