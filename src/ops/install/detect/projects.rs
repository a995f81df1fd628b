//! Finds the projects in a working tree.

use std::collections::BTreeSet;

use super::files::{self, Files, fits, inside, is_inside};
use super::stacks::{self, Stack};
use super::{package, python_files};
use crate::parse::code::tests::is_test_file;
use crate::parse::code::{self, folders};
use crate::util::text;

/// Folders that hold other people's code, scratch work or test data.
const FOREIGN: &str = "third-party deps extern external Pods env tmp _tmp temp fixture fixtures \
    __fixtures__ testdata";
/// A project in one of these only illustrates another, unless there is no other.
const EXAMPLES: &str = "example examples sample samples demo demos template templates docs doc";
const TEST_FOLDERS: &str = "test tests";
/// What Flutter and React Native generate inside an app, and build by themselves.
const PLATFORMS: &str = "android ios macos linux windows";

/// A folder with a stack's manifest.
#[derive(Clone, Debug, PartialEq)]
pub struct Project {
    pub folder: String,
    pub stack: &'static Stack,
}

/// A working tree's files, and the projects among them.
pub struct Layout {
    pub files: Files,
    /// Each comes before those below it.
    pub projects: Vec<Project>,
}

impl Layout {
    pub fn new(files: Files) -> Self {
        let is_manifest = |path: &&String| {
            let name = text::last_name(path);
            stacks::all().iter().any(|stack| fits(name, &stack.manifests))
        };
        let manifests = files.below("").iter().filter(is_manifest);
        let mut folders: BTreeSet<_> = manifests.map(|path| text::folder(path)).collect();
        folders.extend(python_files::folders_with_tests(&files));
        let mut projects = Vec::new();
        for folder in folders.into_iter().filter(|folder| !is_foreign(&files, folder)) {
            let is_here = |stack: &&Stack| {
                let is_found = stack.manifest_in(&files, folder).is_some()
                    || stack.name == "py" && python_files::is_loose_project(&files, folder);
                is_found && (stack.has_test_projects || !is_under(folder, TEST_FOLDERS))
            };
            let found = stacks::all().iter().filter(is_here);
            projects.extend(found.map(|stack| Project { folder: folder.into(), stack }));
        }
        let is_real = |project: &Project| !is_under(&project.folder, EXAMPLES);
        if projects.iter().any(is_real) {
            projects.retain(is_real);
        }
        Self { files, projects }
    }

    /// The nearest project at or above `path` that `is_wanted`.
    pub fn around(&self, path: &str, is_wanted: impl Fn(&Project) -> bool) -> Option<&Project> {
        self.projects.iter().rfind(|it| is_inside(&it.folder, path) && is_wanted(it))
    }

    /// The nearest project above this one whose own commands check it, as a workspace's do.
    pub fn includer(&self, project: &Project) -> Option<&Project> {
        let Project { folder, stack } = project;
        self.around(folder, |outer| {
            let path = inside(&outer.folder, folder).filter(|path| !path.is_empty());
            path.filter(|_| outer.stack == *stack).is_some_and(|path| match &*stack.name {
                "js" => package::is_member(&self.files, &outer.folder, path),
                "py" => python_files::is_member(&self.files, &outer.folder, path),
                _ => stack.includes(&self.files, &outer.folder, path),
            })
        })
    }

    /// The project's test files, except those of the projects below it.
    pub fn own_tests(&self, project: &Project) -> Vec<&str> {
        let is_own =
            |path: &&str| self.around(path, |other| other.stack == project.stack) == Some(project);
        project.tests_below(&self.files).filter(is_own).collect()
    }
}

impl Project {
    pub fn has_tests_below(&self, files: &Files) -> bool {
        // CTest's tests are listed in CMakeLists.txt, and may have any name.
        self.stack.name == "cmake" || self.tests_below(files).next().is_some()
    }

    fn tests_below<'a>(&self, files: &'a Files) -> impl Iterator<Item = &'a str> + use<'a> {
        let stack = self.stack;
        let paths = files.below(&self.folder).iter().map(String::as_str);
        paths.filter(move |path| stack.has_source(path) && is_test_file(path) && is_own_code(path))
    }
}

/// Whether the repository's authors wrote this file as part of their product.
pub fn is_own_code(path: &str) -> bool {
    let is_hidden = path.split('/').any(|name| name.starts_with('.'));
    !is_hidden && !is_under(text::folder(path), FOREIGN) && !code::is_generated(path)
}

fn is_foreign(files: &Files, folder: &str) -> bool {
    let is_platform = |folder: &str| {
        let has = |manifest| files.has(text::folder(folder), manifest);
        text::is_among(text::last_name(folder), PLATFORMS)
            && (has("pubspec.yaml") || has("app.json"))
    };
    // `packages/build` is a package, but `build` alone is output.
    let is_output = folder.split('/').any(folders::is_output) || folders::may_be_output(folder);
    is_output
        || folder.split('/').any(|name| name.starts_with('.') || folders::is_dependencies(name))
        || is_under(folder, FOREIGN)
        || files::upwards(folder).any(is_platform)
}

fn is_under(folder: &str, names: &str) -> bool {
    folder.split_terminator('/').any(|name| text::is_among(name, names))
}
