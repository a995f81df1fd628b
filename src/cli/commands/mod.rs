//! The list of commands, and the dispatch to them. Each command has a file of its own.

mod agent;
mod archive;
mod audit;
mod bisect;
mod check;
mod completions;
mod demo;
mod doctor;
mod formats;
mod help;
mod hook;
mod install;
mod journal;
mod log;
mod man;
mod merge_driver;
mod note;
mod prompt;
mod prove;
mod reference;
mod resume;
mod revert;
mod review;
mod run;
mod schema;
mod selection;
mod session;
mod status;
mod stop;
mod story;
mod sync;
mod undo;
mod uninstall;
mod values;
mod verify;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use session::Session;

use crate::cli::output;
use crate::cli::output::ci_log::WithoutCommands;
use crate::util::console::Console;
use crate::util::error::{Exit, Result};

/// Git hooks that test and record the work of a coding agent running in a loop
#[derive(Parser)]
#[command(name = "ralph-git", bin_name = "ralph-git", version, max_term_width = 100)]
struct Arguments {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    dir: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

// A new command also needs a place in `help::GROUPS`.
#[derive(Subcommand)]
enum Command {
    Prove(prove::Args),
    Run(run::Args),
    Review(review::Args),
    Status(status::Args),
    Audit(audit::Args),
    Log(log::Args),
    Story(story::Args),
    Note(note::Args),
    Stop(stop::Args),
    Install(install::Args),
    Doctor(doctor::Args),
    Prompt(prompt::Args),
    Demo(demo::Args),
    Uninstall(uninstall::Args),
    Resume(resume::Args),
    Check(check::Args),
    Sync(sync::Args),
    Revert(revert::Args),
    Undo(undo::Args),
    Bisect(bisect::Args),
    Journal(journal::Args),
    Verify(verify::Args),
    Archive(archive::Args),
    Completions(completions::Args),
    Man(man::Args),
    Schema(schema::Args),
    #[command(hide = true, alias = "claude-hook")]
    AgentHook(agent::Args),
    #[command(hide = true)]
    Hook(hook::Args),
    #[command(hide = true)]
    MergeDriver(merge_driver::Args),
}

/// Runs one command line, whose first word is the program's name, and returns its exit code.
pub fn run(arguments: impl IntoIterator<Item = OsString>, console: &dyn Console) -> u8 {
    let (unfiltered, console) = (console, &WithoutCommands::new(console));
    let Arguments { dir, command } = match Arguments::read(arguments.into_iter().collect()) {
        Ok(arguments) => arguments,
        Err(usage) => return print_usage(&usage, console) as u8,
    };
    let session = Session { console, unfiltered, dir: dir.unwrap_or_else(|| ".".into()) };
    let outcome = match command {
        Command::Prove(args) => args.run(&session),
        Command::Run(args) => args.run(&session),
        Command::Review(args) => args.run(&session),
        Command::Status(args) => args.run(&session),
        Command::Audit(args) => args.run(&session),
        Command::Log(args) => args.run(&session),
        Command::Story(args) => args.run(&session),
        Command::Note(args) => args.run(&session),
        Command::Stop(args) => args.run(&session),
        Command::Install(args) => args.run(&session),
        Command::Doctor(args) => args.run(&session),
        Command::Prompt(args) => args.run(&session),
        Command::Demo(args) => args.run(&session),
        Command::Uninstall(args) => args.run(&session),
        Command::Resume(args) => args.run(&session),
        Command::Check(args) => args.run(&session),
        Command::Sync(args) => args.run(&session),
        Command::Revert(args) => args.run(&session),
        Command::Undo(args) => args.run(&session),
        Command::Bisect(args) => args.run(&session),
        Command::Journal(args) => args.run(&session),
        Command::Verify(args) => args.run(&session),
        Command::Archive(args) => args.run(&session),
        Command::Completions(args) => args.run(&session),
        Command::Man(args) => args.run(&session),
        Command::Schema(args) => args.run(&session),
        Command::AgentHook(args) => args.run(&session),
        Command::Hook(args) => args.run(&session),
        Command::MergeDriver(args) => args.run(&session),
    };
    console.status(None);
    let exit = outcome.unwrap_or_else(|error| {
        session.tell(&output::error(&error));
        error.exit
    });
    exit as u8
}

impl Arguments {
    fn read(words: Vec<OsString>) -> Result<Self, clap::Error> {
        if let Some(args) = hook::Args::from_shim(&words) {
            return Ok(Self { dir: None, command: Command::Hook(args) });
        }
        let mut parser = help::with_groups(Self::command());
        let matches = parser.try_get_matches_from_mut(words)?;
        Self::from_arg_matches(&matches).map_err(|error| error.format(&mut parser))
    }
}

/// Prints what clap has to say, which is either a usage error or the help or version asked for.
fn print_usage(usage: &clap::Error, console: &dyn Console) -> Exit {
    let text = usage.render().ansi().to_string();
    if usage.use_stderr() {
        console.err(&text);
        Exit::Invalid
    } else {
        console.out(&text);
        Exit::Fine
    }
}
