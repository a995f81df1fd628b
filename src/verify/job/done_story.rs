//! What a gate with `on = "done"` is told about the story that it runs for.

use std::fs;
use std::process::Command;
use std::sync::Arc;

use tempfile::TempDir;

use super::Job;
use crate::git::{Change, Repo};
use crate::history::state::{Step, StoryRecord};
use crate::parse::config::Gate;
use crate::parse::plan::Story;
use crate::parse::stamp;
use crate::util::error::{Context, Result};

/// All of this is part of the key of a cached pass.
#[derive(Debug)]
pub struct DoneStory {
    /// The gate's name in the configuration.
    pub gate: String,
    id: String,
    text: String,
    /// The code that the story's commits change.
    changes: Vec<Change>,
}

impl Job {
    /// A gate with `on = "done"`, to be run for a story that is done after `step`.
    pub fn for_done_story(
        gate: &Gate,
        step: &Step,
        (story, record): (&Story, &StoryRecord),
    ) -> Result<Self> {
        let commit = |id| match id == step.commit.id {
            true => Ok(step.commit.clone()),
            false => step.repo.commit(id),
        };
        let work = step.after.work(record).map(commit).collect::<Result<Vec<_>>>()?;
        let mut changes = step.repo.combined_diff(&work)?;
        changes.retain(|change| !step.bookkeeping.contains(&change.path));
        let (id, name) = (story.id.clone(), stamp::done_gate_name(&gate.name, &story.id));
        let done = DoneStory { gate: gate.name.clone(), id, text: describe(story), changes };
        Ok(Self {
            story: Some(story.id.clone()),
            done: Some(Arc::new(done)),
            ..Self::gate(&Gate { name, ..gate.clone() })
        })
    }
}

impl DoneStory {
    /// Names the story and its files in the command's environment. The files last as long as the
    /// returned folder.
    pub(super) fn give_to(&self, repo: &Repo, command: &mut Command) -> Result<TempDir> {
        let folder = tempfile::tempdir().cannot("make a temporary folder")?;
        for (variable, name, text) in [
            ("RALPH_STORY_FILE", "story.md", &self.text),
            ("RALPH_DIFF_FILE", "story.diff", &repo.patch(&self.changes)?),
        ] {
            let file = folder.path().join(name);
            fs::write(&file, text).cannot(format_args!("write {}", file.display()))?;
            command.env(variable, file);
        }
        command.env("RALPH_STORY", self.id.replace('\0', ""));
        Ok(folder)
    }
}

/// The story as Markdown.
fn describe(story: &Story) -> String {
    let criteria: Vec<_> = story.criteria.iter().map(|it| format!("- {it}")).collect();
    let mut blocks = vec![format!("# Story {}: {}", story.id, story.title)];
    blocks.extend(Some(story.description.clone()).filter(|text| !text.is_empty()));
    if !criteria.is_empty() {
        blocks.extend(["## Acceptance criteria".into(), criteria.join("\n")]);
    }
    blocks.extend(story.unproven.iter().map(|why| format!("## Why no test proves it\n\n{why}")));
    blocks.join("\n\n") + "\n"
}
