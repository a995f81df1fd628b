//! Source files that `.gitignore` hides. A gate can read them here, and a clone will not have them.

use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use crate::git::{self, Repo};
use crate::parse::code;
use crate::util::console::Console;
use crate::util::text;

/// Bounds the time spent in each ignored folder.
const ENTRIES_SEARCHED: usize = 200;

/// What is in a folder that a tool fills, whatever the folder is called.
const TOOL_MARKERS: &[&str] = &[".git", "pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"];

pub fn warn_of_ignored_sources(repo: &Repo, console: &dyn Console, ignored: &[String]) {
    let Some(root) = repo.work_dir() else { return };
    let sources: Vec<_> = ignored.iter().flat_map(|path| sources_at(root, path)).collect();
    if let Some(first) = sources.first() {
        console.err(&format!(
            "warning: git ignores {}, so a gate that needs it passes here and fails in a clone\n\
             hint: if it belongs to the project, change the rule that this shows: \
             git check-ignore -v -- {}\n",
            text::line(&text::list(&sources, 5), 400),
            text::shell_word(first),
        ));
    }
}

/// The files at or below `path` that look like source code or a test's data.
pub fn sources_at(root: &Path, path: &str) -> Vec<String> {
    let name = |entry: &DirEntry| Some(entry.path().strip_prefix(root).ok()?.to_str()?.to_owned());
    let may_be_source = |entry: &DirEntry| {
        let Some(path) = name(entry) else { return false };
        let is_folder = entry.file_type().is_dir();
        let has_marker = || TOOL_MARKERS.iter().any(|marker| entry.path().join(marker).exists());
        let is_tools =
            path.split('/').any(|part| part.starts_with('.') || matches!(part, "tmp" | "logs"))
                || code::is_generated(&if is_folder { path + "/any" } else { path })
                || (is_folder && has_marker());
        !is_tools
    };
    let is_fixture = |path: &str| {
        path.split('/').any(|folder| text::is_among(folder, "fixtures __fixtures__ testdata"))
    };
    let walk = WalkDir::new(git::on_disk(root, path)).follow_root_links(false).sort_by_file_name();
    let entries = walk.into_iter().filter_entry(may_be_source).take(ENTRIES_SEARCHED).flatten();
    let files = entries.filter(|entry| entry.file_type().is_file()).filter_map(|file| name(&file));
    files.filter(|path| code::is_program(path) || is_fixture(path)).collect()
}
