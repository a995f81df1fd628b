//! Lending the working tree's ignored dependencies to the private checkout.
//!
//! A folder is mirrored, not linked whole: each thing in it that leads back into the working
//! tree, as a workspace's link or an editable install does, is made to lead into the checkout.

use std::path::Path;
use std::{fs, io};

use crate::git::{self, Oid, Repo};
use crate::util::error::{Context, Result};
use crate::util::{files, process};

/// Made from the working tree's code, so they would smuggle it in. The checkout builds its own.
const PRODUCTS: &[&str] = &[
    "target",
    "build",
    "_build",
    "dist",
    "out",
    "obj",
    "coverage",
    "htmlcov",
    "__pycache__",
    "tmp",
    "logs",
    ".cache",
    ".coverage",
    ".eslintcache",
    ".gradle",
    ".hypothesis",
    ".mypy_cache",
    ".next",
    ".nox",
    ".nuxt",
    ".nyc_output",
    ".parcel-cache",
    ".pytest_cache",
    ".ruff_cache",
    ".svelte-kit",
    ".tmp",
    ".tox",
    ".turbo",
    ".vite",
    ".vite-temp",
    ".git",
];
const PRODUCT_ENDINGS: &[&str] = &[".log", ".o", ".pyc", ".class", ".tsbuildinfo"];

/// The caches that tools keep inside a dependency folder, where `dist` or `tmp` may be a package.
const INNER_CACHES: &[&str] = &["__pycache__", ".cache", ".git", ".tmp", ".vite", ".vite-temp"];

/// A smaller ignored file is copied, so that a gate's writes stay in the checkout.
const COPY_LIMIT: u64 = 1 << 20;

/// What the checkout takes from the working tree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loan {
    All,
    /// No ignored files: the checkout installs its own, and must not do that through a link.
    Submodules,
}

/// Removes what the last `borrow` put into the checkout.
pub fn give_back(checkout: &Path, loans: &Path) -> Result<()> {
    let listed = fs::read_to_string(loans).unwrap_or_default();
    for path in listed
        .split_terminator('\0')
        .filter(|path| crate::parse::config::repository_path(path).is_ok())
    {
        remove_inside(checkout, &git::on_disk(checkout, path))?;
    }
    files::remove(loans)
}

/// Lends ignored files and submodules. A submodule among `differences` is checked out as `tree`
/// has it instead, and returned where that cannot be done.
pub fn borrow(
    repo: &Repo,
    tree: Oid,
    loan: Loan,
    home: &Path,
    checkout: &Path,
    loans: &Path,
    differences: &[String],
) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for path in if loan == Loan::All { repo.ignored()? } else { Vec::new() } {
        let path = path.trim_end_matches('/');
        let is_product = path.split('/').any(|name| PRODUCTS.contains(&name))
            || PRODUCT_ENDINGS.iter().any(|ending| path.ends_with(ending));
        if !is_product && repo.entry(tree, path)?.is_none() {
            paths.push(path.to_owned());
        }
    }
    let submodules = repo.submodules(tree)?.present;
    paths.extend(submodules.iter().cloned());
    files::write(loans, paths.iter().flat_map(|path| [path, "\0"]).collect::<String>().as_bytes())?;

    let mirror = Mirror { home, checkout };
    let mut exposed = Vec::new();
    for path in &paths {
        let (from, to) = (git::on_disk(home, path), git::on_disk(checkout, path));
        if !remove_inside(checkout, &to)? {
            continue;
        }
        if !(submodules.contains(path) && differences.contains(path)) {
            mirror.lend(&from, &to).cannot(format_args!("lend {path} to the private checkout"))?;
        } else if let Some(pinned) = repo.entry(tree, path)? {
            // An export would lack the submodule's own submodules.
            if git::export_submodule(&from, pinned.id, &to).is_err()
                || to.join(".gitmodules").exists()
            {
                exposed.push(path.clone());
            }
        }
    }
    Ok(exposed)
}

/// Removes `path`, unless a link on the way to it leads out of the checkout. Tells whether it may.
fn remove_inside(checkout: &Path, path: &Path) -> Result<bool> {
    let nearest = path.ancestors().skip(1).find_map(|folder| folder.canonicalize().ok());
    let is_inside = nearest.is_some_and(|folder| folder.starts_with(checkout) && folder.is_dir());
    if is_inside {
        files::remove(path)?;
    }
    Ok(is_inside)
}

struct Mirror<'a> {
    home: &'a Path,
    checkout: &'a Path,
}

impl Mirror<'_> {
    fn lend(&self, from: &Path, to: &Path) -> io::Result<()> {
        // Another process may remove an ignored file at any time.
        let Ok(found) = fs::symlink_metadata(from) else { return Ok(()) };
        to.parent().map_or(Ok(()), fs::create_dir_all)?;
        if found.is_symlink() {
            self.relink(from, to)
        } else if found.is_dir() {
            self.folder(from, to)
        } else if found.is_file() && found.len() <= COPY_LIMIT && fs::copy(from, to).is_ok() {
            Ok(())
        } else {
            process::link(from, to)
        }
    }

    fn folder(&self, from: &Path, to: &Path) -> io::Result<()> {
        let Ok(entries) = fs::read_dir(from) else { return process::link(from, to) };
        fs::create_dir(to)?;
        let holds_scripts = from
            .file_name()
            .is_some_and(|name| name == "bin" || name == ".bin" || name == "Scripts");
        for entry in entries {
            let entry = entry?;
            let (from, to, kind) = (entry.path(), to.join(entry.file_name()), entry.file_type()?);
            let name = entry.file_name().to_string_lossy().into_owned();
            if INNER_CACHES.contains(&&*name) {
                continue;
            } else if kind.is_symlink() {
                self.relink(&from, &to)?;
            } else if kind.is_dir() && may_lead_home(&from, &name) {
                self.folder(&from, &to)?;
            } else if !(kind.is_file()
                && (holds_scripts || super::python::names_sources(&name))
                && self.rewrite(&from, &to)?)
            {
                process::link(&from, &to)?;
            }
        }
        Ok(())
    }

    fn relink(&self, from: &Path, to: &Path) -> io::Result<()> {
        let target = from.canonicalize().or_else(|_| fs::read_link(from))?;
        process::link(
            &target
                .strip_prefix(self.home)
                .map_or(target.clone(), |inner| self.checkout.join(inner)),
            to,
        )
    }

    /// Copies a script or path file that names the working tree, naming the checkout instead.
    fn rewrite(&self, from: &Path, to: &Path) -> io::Result<bool> {
        let found = fs::metadata(from)?;
        let text = (found.len() <= COPY_LIMIT).then(|| fs::read_to_string(from).ok()).flatten();
        let home = self.home.to_string_lossy();
        let Some(text) = text.filter(|text| text.contains(&*home)) else { return Ok(false) };
        let mut pieces = text.split(&*home);
        let mut rewritten = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            // /srv/shop is no prefix of /srv/shop-tools.
            let is_longer_name =
                piece.starts_with(|c: char| c.is_alphanumeric() || "-_.".contains(c));
            rewritten +=
                &if is_longer_name { home.clone() } else { self.checkout.to_string_lossy() };
            rewritten += piece;
        }
        fs::write(to, rewritten)?;
        fs::set_permissions(to, found.permissions())?;
        Ok(true)
    }
}

/// The folders in which npm, pnpm, yarn, pip and uv put links or paths to a project's own code.
fn may_lead_home(folder: &Path, name: &str) -> bool {
    let is_in_venv =
        |depth| folder.ancestors().nth(depth).is_some_and(|venv| venv.join("pyvenv.cfg").exists());
    match name {
        ".bin" | "site-packages" => true,
        "bin" | "Scripts" | "lib" | "Lib" => is_in_venv(1),
        _ => name.starts_with('@') || (name.starts_with("py") && is_in_venv(2)),
    }
}
