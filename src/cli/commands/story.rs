//! The `story` command.

use std::path::{Path, PathBuf};

use super::Session;
use super::values::non_empty;
use crate::cli::output::{self, Page, change, status};
use crate::history::walk::History;
use crate::ops::check;
use crate::ops::commit::review::{Actor, Scope};
use crate::ops::plan_files::PlanFiles;
use crate::parse::config::ProofMode;
use crate::parse::plan::import::Import;
use crate::parse::plan::{Flag, NewStory};
use crate::parse::{config, plan};
use crate::util::error::{Context, Error, Exit, Result};
use crate::util::{files, text};

/// Add stories, or mark them done, blocked or open
///
/// It edits the plan in the working tree and stages it. `done`, `reopen` and `block` also add a
/// line to the progress log.
#[derive(clap::Args)]
pub struct Args {
    /// Edit this plan. The path is relative to the top of the repository
    #[arg(long, value_name = "PATH", global = true, value_parser = config::repository_path)]
    plan: Option<String>,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Mark a story done
    ///
    /// If proof is on, this also runs the gates and proves the story, so that you hear at once
    /// whether the commit will be accepted.
    Done {
        #[command(flatten)]
        args: FlagArgs,
        /// Say why no test can prove the story. The reports show the reason to a person
        #[arg(long, value_name = "WHY", value_parser = non_empty, allow_hyphen_values = true)]
        unproven: Option<String>,
    },
    /// Mark a done or blocked story open again
    Reopen(FlagArgs),
    /// Mark a story blocked, and say what it waits for
    Block(FlagArgs),
    /// Add a story
    Add(AddArgs),
    /// Import issues as stories, skipping those that the plan already has
    ///
    /// It reads GitHub's JSON, beads, Linear's CSV or a Markdown list.
    Import {
        /// The exported issues [default: standard input, also written `-`]
        file: Option<PathBuf>,
    },
}

#[derive(clap::Args)]
struct FlagArgs {
    /// The story's id, or its position if the plan has no ids
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// A note for the progress log. For `block`, the reason
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    message: Option<String>,
}

#[derive(clap::Args)]
struct AddArgs {
    /// What the story is, in one line
    #[arg(value_parser = non_empty)]
    title: String,
    /// The story's id [default: the next in the plan's own pattern]
    #[arg(long)]
    id: Option<String>,
    /// A longer description
    #[arg(short = 'm', long, value_name = "TEXT", allow_hyphen_values = true)]
    description: Option<String>,
    /// An acceptance criterion. May be repeated
    #[arg(long = "criterion", value_name = "TEXT")]
    criteria: Vec<String>,
    /// A command that must exit 0 for the story to be done
    #[arg(long, value_name = "CMD")]
    check: Option<String>,
    /// The story with the lowest number goes first
    #[arg(long, value_name = "N")]
    priority: Option<f64>,
    /// A story that must be finished first. May be repeated
    #[arg(long, value_name = "ID")]
    depends_on: Vec<String>,
}

impl Args {
    pub(super) fn run(self, session: &Session) -> Result<Exit> {
        let repo = session.repo()?;
        // Input may be slow to arrive, so it is read before other commands are made to wait.
        let found = match &self.command {
            Command::Import { file } => {
                plan::import::read(&read_import(session, file.as_deref())?)?
            }
            _ => Import::default(),
        };
        let history = History::for_committing(&repo, session.console)?;
        let mut plan_files = PlanFiles::open(&history, self.plan)?;
        let is_done = matches!(self.command, Command::Done { .. });
        let mut page = Page::default();
        match self.command {
            Command::Done { args, unproven } => {
                if let Some(why) = unproven {
                    args.ids.iter().try_for_each(|id| plan_files.waive(id, &why))?;
                }
                args.set(&mut plan_files, &mut page, Flag::Done, "done")?
            }
            Command::Reopen(args) => args.set(&mut plan_files, &mut page, Flag::Open, "open")?,
            Command::Block(args) => {
                args.set(&mut plan_files, &mut page, Flag::Blocked, "blocked")?
            }
            Command::Add(args) => {
                let story = args.into_story(&plan_files.plan_or_blank()?)?;
                change::added(&mut page, &plan_files.add(vec![story])?);
            }
            Command::Import { .. } => import(&mut plan_files, &mut page, found)?,
        }
        change::staged(&mut page, &plan_files.save("a story was edited")?);
        session.show(&page);
        if is_done {
            prove_ahead(session, &history)?;
        }
        Ok(Exit::Fine)
    }
}

fn import(plan_files: &mut PlanFiles, page: &mut Page, mut found: Import) -> Result<()> {
    let plan = plan_files.plan_or_blank()?;
    found.fit(&plan);
    let total = found.stories.len();
    let missing = plan::import::missing(&plan, found.stories);
    if let known @ 1.. = total - missing.len() {
        page.line(&format!("The plan already has {}.", text::count(known, "story")));
    }
    change::added(page, &plan_files.add(missing)?);
    for remark in &found.remarks {
        page.hint(remark);
    }
    Ok(())
}

/// Says what a commit would say. The edit stands either way, so only an interrupt is an error.
fn prove_ahead(session: &Session, history: &History) -> Result<()> {
    let state = &history.summary(history.repo.head()?)?.state;
    if history.timeline.effective_config(state)?.proof == ProofMode::Off {
        return Ok(());
    }
    let checked =
        Actor::from_environment().and_then(|it| check::check(history, &it, Scope::Due, true));
    match checked {
        Ok(Some(checked)) if !checked.runs.all.is_empty() || !checked.proofs.0.is_empty() => {
            session.show(&output::check::page(&checked));
        }
        Ok(_) => {}
        Err(error) if error.exit == Exit::Interrupted => return Err(error),
        Err(error) => session.tell(&output::error(&error)),
    }
    Ok(())
}

impl FlagArgs {
    fn set(
        self,
        plan_files: &mut PlanFiles,
        page: &mut Page,
        flag: Flag,
        word: &str,
    ) -> Result<()> {
        for id in &self.ids {
            let story = plan_files.set_flag(
                id,
                flag,
                self.message.as_deref().filter(|text| !text.trim().is_empty()),
            )?;
            page.line(&format!(
                "{} {word}: {}",
                if story.flag == flag && self.message.is_none() { "Already" } else { "Now" },
                status::name(&story)
            ));
        }
        Ok(())
    }
}

impl AddArgs {
    fn into_story(self, plan: &plan::Plan) -> Result<NewStory> {
        let Self { title, id, description, criteria, check, priority, depends_on } = self;
        let known = |id: &String| Ok(plan.lasting_name(plan.find(id)?).to_owned());
        let depends_on = depends_on.iter().map(known).collect::<Result<_>>()?;
        let description = description.unwrap_or_default();
        Ok(NewStory {
            id,
            title,
            description,
            criteria,
            check,
            priority,
            depends_on,
            ..NewStory::default()
        })
    }
}

fn read_import(session: &Session, file: Option<&Path>) -> Result<Vec<u8>> {
    match file.filter(|file| *file != Path::new("-")) {
        None => session.console.input(plan::SIZE_LIMIT as u64 + 1).cannot("read standard input"),
        Some(file) => files::read(&session.dir.join(file), plan::SIZE_LIMIT)?.ok_or_else(|| {
            Error::invalid(format!("there is no file {}", file.display()))
                .hint("name the export, or pipe it in: ralph-git story import < FILE")
        }),
    }
}
