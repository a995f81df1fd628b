//! Which other projects a project's gates can leave out of their `inputs`.
//!
//! Too few inputs would make a false stamp, and too many only cost time. So a gate reads everything
//! except the projects that nothing it reads refers to, directly or through other files. Shared
//! folders and the settings at the top always stay in.

mod mentions;

use std::cell::OnceCell;
use std::collections::BTreeSet;

use mentions::Names;

use super::commands;
use super::files::{self, fits, inside, is_inside, join};
use super::projects::{Layout, Project};
use crate::parse::code::{self, Role};
use crate::parse::config::{self, Gate};
use crate::util::text;

/// The working tree, cut into parts that are each read whole or not at all.
pub struct Dependencies<'a> {
    layout: &'a Layout,
    /// Each project that has none below it, and every other entry of the folders above those.
    parts: Vec<Part>,
    names: Names<'a>,
}

struct Part {
    path: String,
    /// The files and folders that its files refer to.
    mentions: OnceCell<BTreeSet<String>>,
}

impl<'a> Dependencies<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        let folders = layout.projects.iter().map(|project| &*project.folder);
        let above: BTreeSet<_> = folders.flat_map(|it| files::upwards(it).skip(1)).collect();
        let part_of = |path: &'a String| {
            files::upwards(path).find(|it| above.contains(text::folder(it))).unwrap_or_default()
        };
        let paths: BTreeSet<_> = layout.files.below("").iter().map(part_of).collect();
        let names = Names::new(layout, &paths, &above);
        let part = |path: &str| Part { path: path.into(), mentions: OnceCell::new() };
        Self { layout, parts: paths.into_iter().map(part).collect(), names }
    }

    /// The `inputs` for a gate's command. Empty if it may read everything.
    pub fn inputs(&self, command: &str) -> Vec<String> {
        let folders: BTreeSet<_> = self.layout.projects.iter().map(|it| &*it.folder).collect();
        let Some(read) = self.read_by(command).filter(|_| folders.len() > 1) else {
            return Vec::new();
        };
        let mut left_out: Vec<&str> = Vec::new();
        for folder in folders {
            let is_read = read.iter().any(|part| is_inside(folder, part));
            if !is_read && !left_out.iter().any(|outer| is_inside(outer, folder)) {
                left_out.push(folder);
            }
        }
        let exclusions = left_out.iter().map(|folder| format!("!{}/**", globset::escape(folder)));
        (!left_out.is_empty()).then(|| "**".to_owned()).into_iter().chain(exclusions).collect()
    }

    /// The projects that a gate's code refers to, although its `inputs` leave them out.
    pub fn missed_by(&self, gate: &Gate) -> Vec<&str> {
        let Some(inputs) = &gate.inputs else { return Vec::new() };
        let read = self.read_by(&gate.run).unwrap_or_default();
        let is_missed = |folder: &&str| {
            let is_read = read.iter().any(|part| is_inside(folder, part));
            is_read && !self.layout.files.below(folder).iter().any(|path| inputs.matches(path))
        };
        let folders = self.layout.projects.iter().map(|project| &*project.folder);
        BTreeSet::from_iter(folders.filter(is_missed)).into_iter().collect()
    }

    /// The parts that a command may read. `None` if it starts a program that is not known.
    fn read_by(&self, command: &str) -> Option<BTreeSet<&str>> {
        let mut wanted = Vec::new();
        for started in commands::started_by(&self.layout.files, "", command) {
            let stack = started.stack?;
            let project = self.layout.around(&started.folder, |it| it.stack == stack)?;
            wanted.extend(self.own_parts(project).map(|part| part.path.clone()));
            wanted.extend(self.names.shared_packages(&project.folder));
            // `pytest --ignore api` names what it does not read.
            let ignored = started.values_of("--ignore");
            let arguments = started.words.iter().filter(|word| !ignored.contains(&word.as_str()));
            let paths = arguments.map(|word| join(&started.folder, word));
            wanted.extend(paths.filter(|path| !is_inside(path, &started.folder)));
        }
        let mut read = BTreeSet::new();
        while let Some(path) = wanted.pop() {
            let is_meant =
                |part: &&Part| is_inside(&path, &part.path) || is_inside(&part.path, &path);
            for part in self.parts.iter().filter(is_meant) {
                if read.insert(&*part.path) {
                    wanted.extend(self.mentions(part).iter().cloned());
                }
            }
        }
        Some(read)
    }

    /// The parts that a project's tools read without being told to.
    fn own_parts(&self, project: &'a Project) -> impl Iterator<Item = &Part> {
        let Project { folder, stack } = project;
        self.parts.iter().filter(move |part| {
            let (name, place) = (text::last_name(&part.path), text::folder(&part.path));
            match inside(folder, &part.path) {
                None => is_inside(place, folder) && fits(name, &stack.settings),
                Some("") => true,
                Some(_) => {
                    let is_settings = fits(name, &stack.manifests) || fits(name, &stack.settings);
                    stack.reads_everything
                        || is_settings
                        || self.files_of(part).any(|path| stack.has_source(path))
                }
            }
        })
    }

    fn files_of<'p>(&'p self, part: &'p Part) -> impl Iterator<Item = &'p String> {
        let files = &self.layout.files;
        files.below(&part.path).iter().chain(files.has("", &part.path).then_some(&part.path))
    }

    fn mentions<'p>(&'p self, part: &'p Part) -> &'p BTreeSet<String> {
        // Prose and the loop's own files name everything, and no tool follows them.
        let may_refer = |path: &&String| {
            let is_inert = code::is_generated(path) || Role::of(path) == Role::Document;
            self.layout.files.link(path).is_some() || !is_inert && *path != config::FILE
        };
        let in_file = |path: &String| self.names.mentioned_in(&part.path, path);
        part.mentions
            .get_or_init(|| self.files_of(part).filter(may_refer).flat_map(in_file).collect())
    }
}
