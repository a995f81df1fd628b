//! The gates of a project with a Makefile or a justfile.

use super::commands::{self, recipes};
use super::files::Files;
use super::projects::Project;
use super::{Detected, Purpose, check_only};

/// The usual names of each purpose's recipe, best first.
const NAMES: [(Purpose, &str); 3] =
    [(Purpose::Lint, "lint"), (Purpose::Types, "typecheck"), (Purpose::Test, "test tests check")];

pub fn gates(files: &Files, project: &Project) -> Vec<Detected> {
    let (folder, program) = (&project.folder, &project.stack.name);
    let is_usable = |name: &&str| {
        let started = commands::started_by(files, folder, &format!("{program} {name}"));
        recipes::exists(files, folder, program, name)
            && !started.iter().any(check_only::watches_or_rewrites)
    };
    let gate = |(purpose, names): (Purpose, &str)| {
        let name = names.split(' ').find(is_usable)?;
        Some(Detected::new(project, purpose, &format!("{program} {name}")))
    };
    NAMES.into_iter().filter_map(gate).collect()
}
