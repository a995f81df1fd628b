//! Finds a repository's projects and their gates from its files. Nothing is run.

mod check_only;
mod commands;
mod files;
mod gaps;
mod inputs;
mod make;
mod metric;
mod node;
mod package;
mod parallel;
mod projects;
mod python;
mod python_files;
mod runner;
mod setup;
mod stacks;
#[cfg(test)]
mod tests;

pub use files::Files;
pub use gaps::{Gap, gaps};
pub use inputs::Dependencies;
pub use projects::Layout;
use projects::Project;
pub use runner::runner;
pub use setup::{installers, setup};
use stacks::Stack;

use crate::parse::config::{RunnerName, TestRunner};
use crate::util::text;

/// A gate that a project's files suggest, or that the user asked for.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Detected {
    pub name: String,
    /// A command for `sh`, at the top of the repository.
    pub run: String,
    /// The project's folder.
    pub folder: String,
    pub purpose: Purpose,
    /// A pattern that counts the gate's problems. `install` offers it as a ratchet if the gate
    /// already fails.
    pub metric: Option<&'static str>,
    pub tests: Option<TestRunner>,
    /// Empty if it reads every file.
    pub inputs: Vec<String>,
    pub is_parallel: bool,
    /// The name of a folder that it writes, and that git should ignore.
    pub writes: Option<String>,
    stack: Option<&'static Stack>,
    /// Whether the project has the tool, but no script that says how to run it.
    is_guess: bool,
}

/// What a gate is for, cheapest first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    Lint,
    Types,
    Build,
    Test,
    #[default]
    Unknown,
}

impl Detected {
    /// A gate whose command was typed in `folder`.
    pub fn given(files: &Files, folder: &str, name: &str, command: &str) -> Self {
        let run = started_in(folder, command);
        let tests = runner(files, &run);
        let purpose = if tests.is_some() { Purpose::Test } else { Purpose::Unknown };
        Self { name: name.into(), run, folder: folder.into(), purpose, tests, ..Self::default() }
    }

    /// Whether this gate checks the same files with the same kind of tool as `started`.
    fn does_the_work_of(&self, files: &Files, started: &commands::Started) -> bool {
        let has_same_runner = self.tests.is_some() && self.tests == runner::of(started);
        if self.folder == started.folder {
            return has_same_runner || self.stack == started.stack;
        }
        // pytest can run the tests of a project from a folder above it.
        has_same_runner
            && self.tests == Some(TestRunner::Named(RunnerName::Pytest))
            && files::is_inside(&started.folder, &self.folder)
            && python::collects_only(files, started, &self.folder)
    }

    fn new(project: &Project, purpose: Purpose, command: &str) -> Self {
        Self::in_folder(&project.folder, project.stack, purpose, command)
    }

    fn in_folder(folder: &str, stack: &'static Stack, purpose: Purpose, command: &str) -> Self {
        Self {
            name: format!("{purpose:?}").to_lowercase(),
            run: started_in(folder, command),
            folder: folder.into(),
            purpose,
            stack: Some(stack),
            ..Self::default()
        }
    }
}

/// Makes `command` run in `folder`. Gates start at the top of the repository.
fn started_in(folder: &str, command: &str) -> String {
    let dot = if folder.starts_with('-') { "./" } else { "" };
    match folder {
        "" => command.into(),
        _ => format!("cd {dot}{} && {command}", text::shell_word(folder)),
    }
}

/// The gates for a user in `folder`: those of the nearest project around it and of all below that,
/// or else those of the projects below `folder`. They have no `inputs` yet.
pub fn gates(layout: &Layout, folder: &str) -> Vec<Detected> {
    let is_project = |top: &&str| layout.projects.iter().any(|project| project.folder == *top);
    let mut around =
        files::upwards(folder).filter(is_project).map(|top| (top, gates_below(layout, top)));
    let nearest =
        around.find(|(top, gates)| *top == folder || gates.iter().any(|it| it.folder == *top));
    let (top, mut gates) = nearest.unwrap_or_else(|| (folder, gates_below(layout, folder)));
    name(&mut gates, top);
    parallel::arrange(&layout.files, &mut gates);
    gates
}

/// As [`gates`], each with its `inputs`.
pub fn gates_with_inputs(layout: &Layout, folder: &str) -> Vec<Detected> {
    let dependencies = Dependencies::new(layout);
    let with_inputs = |gate: Detected| Detected { inputs: dependencies.inputs(&gate.run), ..gate };
    gates(layout, folder).into_iter().map(with_inputs).collect()
}

fn gates_below(layout: &Layout, top: &str) -> Vec<Detected> {
    let files = &layout.files;
    let mut all: Vec<Detected> = Vec::new();
    for project in layout.projects.iter().filter(|it| files::is_inside(top, &it.folder)) {
        let includer = layout.includer(project).filter(|it| files::is_inside(top, &it.folder));
        let has = |outer: &Project, purpose| {
            all.iter().any(|it| {
                (&it.folder, it.stack, it.purpose) == (&outer.folder, Some(outer.stack), purpose)
            })
        };
        let mut found = match &*project.stack.name {
            "js" => node::gates(layout, project),
            "py" => python::gates(layout, project),
            "make" | "just" => make::gates(files, project),
            _ if includer.is_some() => Vec::new(),
            _ => project.stack.gates(files, &project.folder, project.has_tests_below(files)),
        };
        found.retain(|gate| match includer {
            // A workspace's member keeps its own scripts, unless the top turns out to call them.
            Some(outer) if project.stack.name == "js" && !gate.is_guess => {
                gate.purpose != Purpose::Build
                    || !has(outer, Purpose::Build) && !has(outer, Purpose::Types)
            }
            Some(outer) => !has(outer, gate.purpose),
            // Beside a stack's own tests, recipes mostly wrap the same commands.
            None if project.stack.is_task_runner() => !all.iter().any(|it| {
                it.folder == project.folder && [Purpose::Test, gate.purpose].contains(&it.purpose)
            }),
            None => true,
        });
        all.extend(found);
    }
    // If a gate writes reports, its row in `stacks.toml` has already set `tests`.
    for gate in all.iter_mut().filter(|gate| gate.purpose == Purpose::Test && gate.writes.is_none())
    {
        gate.tests = runner(files, &gate.run);
    }
    without_repeats(files, all)
}

/// Where one gate runs the commands of others, keeps either it or them.
fn without_repeats(files: &Files, gates: Vec<Detected>) -> Vec<Detected> {
    let mut is_kept = vec![true; gates.len()];
    for (index, outer) in gates.iter().enumerate() {
        let started = commands::started_by(files, "", &outer.run);
        let gate_of = |started: &commands::Started| {
            (0..gates.len()).find(|&other| {
                let gate = &gates[other];
                (other != index && is_kept[other] && gate.purpose == outer.purpose)
                    && gate.does_the_work_of(files, started)
            })
        };
        let inner: Vec<_> = started.iter().map(gate_of).collect();
        // The inner gates can each have their own `inputs` and runner. But a workspace's tool knows
        // what to build first.
        let is_needed = inner.contains(&None) || started.iter().any(|it| it.is_by_workspace);
        if !is_needed && !inner.is_empty() {
            is_kept[index] = false;
        } else if is_kept[index] {
            for other in inner.into_iter().flatten().filter(|&it| gates[it].tests == outer.tests) {
                is_kept[other] = false;
            }
        }
    }
    gates.into_iter().zip(is_kept).filter_map(|(gate, is_kept)| is_kept.then_some(gate)).collect()
}

/// Adds the folder and the stack to each name, where there are several.
fn name(gates: &mut [Detected], top: &str) {
    let places: Vec<_> = gates.iter().map(|gate| (gate.folder.clone(), gate.stack)).collect();
    let mut taken = Vec::new();
    for gate in gates {
        let stack = gate.stack.filter(|stack| !stack.is_task_runner());
        let is_rival = |it: &&Stack| Some(*it) != stack && !it.is_task_runner();
        let is_mixed = places.iter().any(|it| it.0 == gate.folder && it.1.iter().any(is_rival));
        let folder = files::inside(top, &gate.folder)
            .filter(|_| places.iter().any(|it| it.0 != gate.folder));
        let odd = |character: char| !character.is_alphanumeric() && character != '_';
        let folder = folder.filter(|it| !it.is_empty()).map(|folder| folder.replace(odd, "-"));
        let parts =
            [folder.as_deref(), stack.filter(|_| is_mixed).map(|it| &*it.name), Some(&gate.name)];
        gate.name = unique(&parts.into_iter().flatten().collect::<Vec<_>>().join("-"), |name| {
            taken.iter().any(|it| it == name)
        });
        taken.push(gate.name.clone());
    }
}

/// `name`, with a number after it if need be.
pub fn unique(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}-{number}"));
    [name.to_owned()].into_iter().chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}
