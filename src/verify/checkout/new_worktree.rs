//! Gives a loop's new worktree its dependencies.
//!
//! A private checkout borrows them through links. That will not do here, because the agent and the
//! user both go on installing packages. So they are installed anew, or else copied.

use std::path::Path;

use super::mirror::Mirror;
use super::{borrow, python};
use crate::git::{self, Repo};
use crate::parse::config::{self, Setup};
use crate::util::console::Console;
use crate::util::error::{Context, Error, Result};
use crate::util::{files, text};
use crate::verify::job::{self, Job, Place, search_paths};

/// Copies the ignored files of `from`'s working tree to `to`'s, without what was built there. With
/// a `setup`, that runs instead of copying the ignored folders.
pub fn install_dependencies(
    from: &Repo,
    to: &Repo,
    setup: Option<&Setup>,
    console: &dyn Console,
) -> Result<()> {
    let (work_dir, root, tree) = (from.root()?, to.root()?, to.head_tree()?);
    let absent = to.submodules(tree)?.absent;
    for path in from.submodules(tree)?.present.iter().filter(|it| absent.contains(it)) {
        from.clone_submodule(tree, path, &git::on_disk(root, path))?;
    }
    let mut paths = Vec::new();
    for path in from.ignored()?.iter().map(|path| path.trim_end_matches('/')) {
        let place = git::on_disk(work_dir, path);
        let is_wanted = !place.is_dir() || (setup.is_none() && !holds_repository(&place));
        if is_wanted && !borrow::is_output(from, tree, path)? {
            paths.push(path.to_owned());
        }
    }
    let mirror = Mirror { work_dir, checkout: root, copies: true };
    for path in &paths {
        let copy = git::on_disk(root, path);
        if copy.symlink_metadata().is_err() && to.blocked_parent(tree, path)?.is_none() {
            console.status(Some(&format!("copying {}", text::line(path, 100))));
            let copied = mirror.mirror(&git::on_disk(work_dir, path), &copy);
            // Half a folder would be taken for a whole one at the next try.
            copied
                .inspect_err(|_| drop(files::remove(&copy)))
                .cannot(format_args!("copy {path}"))?;
        }
    }
    let Some(setup) = setup else { return Ok(()) };
    let adjust = |command: &mut _| search_paths::redirect(command, work_dir, root);
    let place = Place { repo: to, console, root, tree, adjust: &adjust };
    job::execute(&place, &Job::gate(setup.as_gate()))?.map(drop).map_err(|failure| {
        let output = failure.transcript(3000);
        Error::invalid(format!("`setup` failed in {}\n\n{output}\n", root.display()))
            .hint(format!("fix that command in {}, then run the same command again", config::FILE))
    })
}

/// Whether an ignored folder is, or holds, another clone or worktree.
fn holds_repository(folder: &Path) -> bool {
    let children = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let is_linked = |child: std::fs::DirEntry| {
        child.file_type().is_ok_and(|kind| kind.is_dir()) && child.path().join(".git").is_file()
    };
    folder.join(".git").exists() || children.into_iter().any(is_linked)
}

/// Fails if a Python environment outside the working tree imports the project from it. Gates in
/// another worktree would then test these files instead of their own.
pub fn require_no_outside_install(repo: &Repo) -> Result<()> {
    let root = repo.root()?;
    let is_python = ["pyproject.toml", "setup.py"].iter().any(|name| root.join(name).exists());
    if !is_python || python::import_folders(root).is_empty() {
        return Ok(());
    }
    Err(Error::invalid(
        "Python imports this project from here through an editable install, \
         so the gates in another worktree would test the wrong files",
    )
    .hint(
        "use a virtual environment inside the project, which each worktree gets a copy of: \
           python3 -m venv .venv && . .venv/bin/activate && pip install -e .",
    )
    .hint("or leave out --worktree"))
}
