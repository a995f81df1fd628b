//! The `demo` command.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use super::Session;
use crate::util::error::{Context, Error, Exit, Result};
use crate::util::process::ProcessEvent;
use crate::util::{files, process};

const TOUR: &str = include_str!("../../../fixtures/demo/tour.sh");

/// Watch a scripted loop work in a scratch repository
///
/// The demo uses real git and the real hooks, and needs no agent.
#[derive(clap::Args)]
pub struct Args {
    /// Make the repository in DIR, which must not exist yet, and keep it
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let home = tempfile::Builder::new()
            .prefix("ralph-git-demo")
            .tempdir()
            .cannot_use(&env::temp_dir())?;
        let project =
            self.keep.map_or_else(|| home.path().join("shop"), |dir| session.dir.join(dir));
        fs::create_dir(&project).cannot(format_args!("create {}", project.display())).map_err(
            |error| {
                error.hint("name a new folder inside one that exists: ralph-git demo --keep shop")
            },
        )?;
        let script = home.path().join("tour.sh");
        files::write(&script, TOUR.as_bytes())?;

        let mut tour = isolated_shell(home.path())?;
        tour.arg(script).current_dir(project);
        let mut pending = Vec::new();
        let finished = process::run(tour, None, None, |event| {
            if let ProcessEvent::Output(chunk) = event {
                // Whole lines only, since a chunk may end inside a character.
                pending.extend(chunk);
                let end =
                    pending.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
                session.console.out(&String::from_utf8_lossy(pending.drain(..end).as_slice()));
            }
        })?;
        match finished.succeeded() {
            true => Ok(Exit::Fine),
            false => Err(Error::invalid("the tour stopped early")
                .hint("it needs sh, and git 2.39 or later: git --version")),
        }
    }
}

/// A shell that finds this binary first, and sees nothing of the user's settings.
fn isolated_shell(home: &Path) -> Result<Command> {
    let program = env::current_exe().cannot("find this program")?;
    let inherited = env::var_os("PATH").unwrap_or_default();
    let folders =
        program.parent().map(Path::to_owned).into_iter().chain(env::split_paths(&inherited));
    let mut shell = Command::new("sh");
    shell.env_clear().env("PATH", env::join_paths(folders).cannot("put this program on PATH")?);
    shell.env("HOME", home).env("GIT_CONFIG_NOSYSTEM", "1");
    shell.envs(
        ["TMPDIR", "SYSTEMROOT"].into_iter().filter_map(|name| Some((name, env::var_os(name)?))),
    );
    Ok(shell)
}
