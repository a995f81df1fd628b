//! The commands that install what gates need.

use std::collections::BTreeSet;

use super::commands::{self, Started};
use super::package::Package;
use super::projects::{Layout, Project};
use super::python::Environment;
use super::{Detected, started_in};

/// How one project's dependencies are installed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Installer {
    folder: String,
    run: String,
    fresh_clone: FreshClone,
    /// Whether the folder that it installs into is known to be absent.
    pub is_due: bool,
}

/// What a fresh clone needs, for the gates to run in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum FreshClone {
    ThisCommand,
    /// The dependencies are outside the project, and not ours to change.
    Nothing,
    /// No file says exactly what is installed, so it has to borrow from the working tree.
    Borrowing,
}

impl Installer {
    /// The command, for a person at the top of the repository.
    pub fn command(&self) -> String {
        match &*self.folder {
            "" => self.run.clone(),
            folder => format!("({})", started_in(folder, &self.run)),
        }
    }
}

/// The `setup` command for `gates`, or `None` unless it can serve all of them. A replay that has a
/// `setup` borrows no dependencies from the working tree.
pub fn setup(layout: &Layout, gates: &[Detected]) -> Option<String> {
    let started: Vec<_> =
        gates.iter().flat_map(|it| commands::started_by(&layout.files, "", &it.run)).collect();
    let needed = installers_for(layout, &started, true);
    if needed.iter().any(|it| it.fresh_clone == FreshClone::Borrowing) {
        return None;
    }
    match &needed.iter().filter(|it| it.fresh_clone == FreshClone::ThisCommand).collect::<Vec<_>>()
        [..]
    {
        [] => None,
        [one] => Some(started_in(&one.folder, &one.run)),
        several => Some(several.iter().map(|it| it.command()).collect::<Vec<_>>().join(" && ")),
    }
}

/// What installs the dependencies of the programs that a gate starts.
pub fn installers(layout: &Layout, command: &str) -> Vec<Installer> {
    installers_for(layout, &commands::started_by(&layout.files, "", command), false)
}

/// `with_neighbours` adds the other stacks in each folder, since a Rails app's tests may need its
/// `node_modules` too.
fn installers_for(layout: &Layout, started: &[Started], with_neighbours: bool) -> Vec<Installer> {
    let mut all = BTreeSet::new();
    for project in &layout.projects {
        let runs_here = |it: &&Started| {
            let is_own = |other: &Project| it.stack.is_none_or(|stack| other.stack == stack);
            layout.around(&it.folder, is_own).is_some_and(|found| found.folder == project.folder)
        };
        let here: Vec<_> = started.iter().filter(runs_here).collect();
        let is_used = here.iter().any(|it| it.stack.is_none_or(|stack| stack == project.stack));
        if is_used || with_neighbours && !here.is_empty() {
            all.extend(installer(layout, project, &here));
        }
    }
    all.into_iter().collect()
}

fn installer(layout: &Layout, project: &Project, started: &[&Started]) -> Option<Installer> {
    let (files, folder) = (&layout.files, &project.folder);
    match &*project.stack.name {
        "js" => {
            let own = Package::read(files, folder);
            let top = own.workspace(files);
            let has_needs = own.dependencies().chain(top.dependencies()).next().is_some();
            let is_installed =
                ["node_modules", ".pnp.cjs"].iter().any(|it| files.exists(&top.folder, it));
            let (run, fresh_clone) = match top.locked_install(files) {
                Some(run) => (run.into(), FreshClone::ThisCommand),
                None if !has_needs && !is_installed => return None,
                None => (format!("{} install", top.manager(files)), FreshClone::Borrowing),
            };
            Some(Installer {
                folder: top.folder,
                run,
                fresh_clone,
                is_due: has_needs && !is_installed,
            })
        }
        "py" => python(&Environment::of(files, folder), folder, started),
        _ => {
            let install = project.stack.install.as_ref()?;
            let is_locked = files.has(folder, &install.lock);
            let fresh_clone = match &install.into {
                _ if is_locked => FreshClone::ThisCommand,
                Some(_) => FreshClone::Borrowing,
                None => FreshClone::Nothing,
            };
            let is_due =
                is_locked && install.into.as_ref().is_some_and(|it| !files.exists(folder, it));
            Some(Installer {
                folder: folder.clone(),
                run: install.run.clone(),
                fresh_clone,
                is_due,
            })
        }
    }
}

fn python(environment: &Environment, folder: &str, started: &[&Started]) -> Option<Installer> {
    let programs = started.iter().filter_map(|it| it.words[0].rsplit_once('/'));
    let programs = programs.map(|(programs, _)| programs).find(|it| it.contains("venv/"));
    let venv = programs.and_then(|programs| Some(programs.rsplit_once('/')?.0));
    let installer = |folder: &str, run, fresh_clone| {
        Some(Installer { folder: folder.into(), run, fresh_clone, is_due: false })
    };
    if let Some((top, run)) = environment.locked_install(venv.is_some()) {
        let is_made = venv.is_none_or(|venv| venv.ends_with(".venv"));
        return installer(
            &top,
            run,
            if is_made { FreshClone::ThisCommand } else { FreshClone::Borrowing },
        );
    }
    let mut tools = vec!["pytest", "ruff", "mypy"];
    tools.retain(|tool| started.iter().any(|it| it.has(tool)));
    let listed = environment.pip_arguments(&tools);
    let pip = |python: &str| {
        format!("{python} -m pip install {}", listed.clone().unwrap_or(tools.join(" ")))
    };
    match programs.zip(venv) {
        Some((programs, venv)) => {
            let run = format!("python3 -m venv {venv} && {}", pip(&format!("{programs}/python")));
            let has_list = listed.as_ref().is_some_and(|it| it.starts_with("-r"));
            installer(
                folder,
                run,
                if has_list { FreshClone::ThisCommand } else { FreshClone::Borrowing },
            )
        }
        None if listed.is_none() && tools.is_empty() => None,
        None => installer(folder, pip("python3"), FreshClone::Nothing),
    }
}
