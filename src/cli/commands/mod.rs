//! The command line: one file for each command.

mod archive;
mod audit;
mod bisect;
mod check;
mod claude;
mod completions;
mod demo;
mod doctor;
mod hook;
mod install;
mod journal;
mod log;
mod man;
mod merge_driver;
mod note;
mod prompt;
mod reference;
mod resume;
mod revert;
mod run;
mod schema;
mod selection;
mod status;
mod story;
mod sync;
mod undo;
mod uninstall;
mod verify;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Parser, Subcommand};

use crate::cli::output;
use crate::cli::output::Page;
use crate::git::Repo;
use crate::util::console::Console;
use crate::util::error::{Context, Exit, Result};

/// Makes a Ralph loop's memory trustworthy: gated commits, stamped iterations, and a plan and log
/// in step with history.
#[derive(Parser)]
#[command(name = "ralph-git", bin_name = "ralph-git", version, max_term_width = 100)]
struct Arguments {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    dir: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Install(install::Args),
    Uninstall(uninstall::Args),
    Doctor(doctor::Args),
    Check(check::Args),
    Status(status::Args),
    Log(log::Args),
    Story(story::Args),
    Note(note::Args),
    Sync(sync::Args),
    Archive(archive::Args),
    Audit(audit::Args),
    Verify(verify::Args),
    Bisect(bisect::Args),
    Resume(resume::Args),
    Revert(revert::Args),
    Undo(undo::Args),
    Journal(journal::Args),
    Run(run::Args),
    Prompt(prompt::Args),
    Demo(demo::Args),
    Completions(completions::Args),
    Man(man::Args),
    Schema(schema::Args),
    #[command(hide = true)]
    ClaudeHook(claude::Args),
    #[command(hide = true)]
    Hook(hook::Args),
    #[command(hide = true)]
    MergeDriver(merge_driver::Args),
}

/// What every command is given.
struct Session<'a> {
    console: &'a dyn Console,
    /// Where the user is, or asked to be with `-C`.
    dir: PathBuf,
}

/// Runs one command line, whose first word is the program's name, and returns its exit code.
pub fn run(arguments: impl IntoIterator<Item = OsString>, console: &dyn Console) -> u8 {
    let Arguments { dir, command } = match Arguments::read(arguments.into_iter().collect()) {
        Ok(arguments) => arguments,
        Err(usage) => return explain_usage(&usage, console) as u8,
    };
    let session = Session { console, dir: dir.unwrap_or_else(|| ".".into()) };
    let outcome = match command {
        Command::Install(args) => args.run(&session),
        Command::Uninstall(args) => args.run(&session),
        Command::Doctor(args) => args.run(&session),
        Command::Check(args) => args.run(&session),
        Command::Status(args) => args.run(&session),
        Command::Log(args) => args.run(&session),
        Command::Story(args) => args.run(&session),
        Command::Note(args) => args.run(&session),
        Command::Sync(args) => args.run(&session),
        Command::Archive(args) => args.run(&session),
        Command::Audit(args) => args.run(&session),
        Command::Bisect(args) => args.run(&session),
        Command::Verify(args) => args.run(&session),
        Command::Resume(args) => args.run(&session),
        Command::Revert(args) => args.run(&session),
        Command::Undo(args) => args.run(&session),
        Command::Journal(args) => args.run(&session),
        Command::Run(args) => args.run(&session),
        Command::Prompt(args) => args.run(&session),
        Command::Demo(args) => args.run(&session),
        Command::Completions(args) => args.run(&session),
        Command::Man(args) => args.run(&session),
        Command::Schema(args) => args.run(&session),
        Command::ClaudeHook(args) => args.run(&session),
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
        match hook::Args::from_shim(&words) {
            Some(args) => Ok(Self { dir: None, command: Command::Hook(args) }),
            None => Self::try_parse_from(words),
        }
    }
}

/// Parses an argument that must say something.
fn some_text(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("it is empty") } else { Ok(text.to_owned()) }
}

fn explain_usage(usage: &clap::Error, console: &dyn Console) -> Exit {
    let text = usage.render().ansi().to_string();
    if usage.use_stderr() {
        console.err(&text);
        Exit::Invalid
    } else {
        console.out(&text);
        Exit::Fine
    }
}

impl Session<'_> {
    fn repo(&self) -> Result<Repo> {
        Repo::open(&self.dir)
    }

    /// Shows a command's result.
    fn show(&self, page: &Page) {
        self.console.out(page.as_str());
    }

    /// Shows a remark, which a pipe does not swallow.
    fn tell(&self, page: &Page) {
        self.console.err(page.as_str());
    }

    /// Shows a result in the form that `--json` chose.
    fn report(&self, json: bool, fields: &impl serde::Serialize, page: &Page) -> Result<()> {
        if json {
            return self.show_json(fields);
        }
        self.show(page);
        Ok(())
    }

    fn show_json(&self, fields: &impl serde::Serialize) -> Result<()> {
        self.console.out(&output::json(fields).cannot("write JSON")?);
        Ok(())
    }
}
