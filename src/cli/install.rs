use super::Session;
use crate::commit::Actor;
use crate::config;
use crate::error::{Exit, Result};
use crate::git::Repo;
use crate::install::{self, FirstRun, Setup, doctor, hooks, survey};
use crate::report::{self, Page};
use crate::text;

/// Set up the hooks, and write ralph-git.toml if there is none
#[derive(clap::Args)]
pub struct Args {
    /// Use this gate, in place of those that would be found. May be repeated
    #[arg(long = "gate", value_name = "NAME=CMD")]
    gates: Vec<String>,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let in_loop = Actor::from_environment()?.in_loop();
        let repo = session.repo()?;
        let setup = Setup::new(&repo, install::folder_of(&repo, &session.dir)?, &self.gates)?;
        session.show(&report::install::found(&setup));

        // Git's settings have changed.
        let repo = session.repo()?;
        let runs = setup.rehearse(&repo, session.console)?;
        session.console.status(None);
        session.show(&report::install::tried(&runs));
        let proof = hooks::NAMES.iter().try_for_each(|hook| hooks::probe(&repo, hook).map(drop));
        if proof.is_ok() {
            session.show(&report::install::fired(setup.placement));
        }
        session.show(&report::install::warnings(&setup, &runs, in_loop));
        proof.map_err(|error| {
            error.hint("see what overrules it: git config --show-origin --get-all core.hooksPath")
        })?;

        let mut page = Page::default();
        if doctor::find_program(repo.root()?, "ralph-git").is_none() {
            page.line("")
                .hint(&format!("an agent cannot run ralph-git yet; {}", doctor::path_fix()));
        }
        if let Some(command) = commit_command(&repo, &setup, &runs, in_loop)? {
            page.line("").line("Next, commit the configuration:").line(&format!("  {command}"));
        }
        session.show(&page);
        Ok(Exit::Fine)
    }
}

/// The command that makes the baseline, unless there is one.
fn commit_command(
    repo: &Repo,
    setup: &Setup,
    runs: &[FirstRun],
    in_loop: bool,
) -> Result<Option<String>> {
    let paths = setup.uncommitted(repo)?;
    if !paths.contains(&config::FILE) {
        return Ok(None);
    }
    let force = if repo.ignores(config::FILE)? { "-f " } else { "" };
    let mut add = format!("git add {force}{}", survey::pathspecs(paths, &setup.folder));
    if repo.head()?.is_none() {
        // The gates need the code too, and none of it is committed yet.
        add = if force.is_empty() { "git add -A".into() } else { format!("git add -A && {add}") };
    }
    let red: Vec<_> = runs.iter().filter(|run| run.trial.is_err()).map(|run| &*run.name).collect();
    let skip = match red.is_empty() || in_loop {
        true => String::new(),
        false => format!("RALPH_SKIP={} ", text::shell_word(&red.join(","))),
    };
    Ok(Some(format!("{add} && {skip}git commit -m 'Gate commits with ralph-git'")))
}
