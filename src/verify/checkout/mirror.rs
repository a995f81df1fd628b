//! Mirroring an ignored file or folder of the working tree somewhere else.
//!
//! A folder is mirrored rather than linked whole. Anything in it that leads back into the working
//! tree, such as a workspace's link or an editable install, is made to lead into the checkout.

use std::path::Path;
use std::{fs, io};

use crate::parse::code::folders;
use crate::util::process;

/// The caches that tools keep inside a dependency folder, where `dist` or `tmp` may be a package.
const INNER_CACHES: &[&str] = &["__pycache__", ".cache", ".git", ".tmp", ".vite", ".vite-temp"];

/// A smaller ignored file is copied, so that a gate's writes stay in the checkout.
const COPY_LIMIT: u64 = 1 << 20;
/// An ignored folder of the project's own is copied too, up to so many entries and bytes.
const FOLDER_LIMIT: (usize, u64) = (2_000, 64 << 20);
/// A larger file is data, such as a model or a database dump, and is never copied.
const DATA_SIZE: u64 = 256 << 20;

pub(super) struct Mirror<'a> {
    pub work_dir: &'a Path,
    pub checkout: &'a Path,
    /// Copy what would otherwise be linked, so that each side can change it without the other.
    pub copies: bool,
}

impl Mirror<'_> {
    pub fn mirror(&self, from: &Path, to: &Path) -> io::Result<()> {
        // Another process may remove an ignored file at any time.
        let Ok(found) = fs::symlink_metadata(from) else { return Ok(()) };
        to.parent().map_or(Ok(()), fs::create_dir_all)?;
        if found.is_symlink() {
            self.relink(from, to)
        } else if found.is_dir() {
            Self { copies: self.copies || self.is_small_own_folder(from), ..*self }.folder(from, to)
        } else if found.is_file() && found.len() <= COPY_LIMIT && fs::copy(from, to).is_ok() {
            Ok(())
        } else {
            self.link_or_copy(from, to)
        }
    }

    /// Through a link, a test would write to the user's data, and generated code would import the
    /// working tree's source. Dependencies and submodules do neither.
    fn is_small_own_folder(&self, folder: &Path) -> bool {
        let names = folder.strip_prefix(self.work_dir).unwrap_or(folder);
        let is_others = names.iter().any(|name| folders::is_dependencies(&name.to_string_lossy()))
            || ["pyvenv.cfg", ".git"].iter().any(|name| folder.join(name).exists());
        let mut bytes = 0;
        !is_others
            && walkdir::WalkDir::new(folder).into_iter().flatten().enumerate().all(|(count, it)| {
                bytes += it.metadata().map_or(0, |found| found.len());
                count < FOLDER_LIMIT.0 && bytes <= FOLDER_LIMIT.1
            })
    }

    fn link_or_copy(&self, from: &Path, to: &Path) -> io::Result<()> {
        let is_copied = |found: fs::Metadata| found.is_file() && found.len() <= DATA_SIZE;
        match self.copies && fs::metadata(from).is_ok_and(is_copied) {
            true => fs::copy(from, to).map(drop),
            false => process::link(from, to),
        }
    }

    fn folder(&self, from: &Path, to: &Path) -> io::Result<()> {
        let Ok(entries) = fs::read_dir(from) else { return process::link(from, to) };
        fs::create_dir(to)?;
        let holds_scripts = from
            .file_name()
            .is_some_and(|name| name == "bin" || name == ".bin" || name == "Scripts");
        // PHP finds the project's classes from where its autoloader really is, past any link.
        let is_vendor = is_composer_vendor(from);
        let holds_autoloader = is_vendor
            || from.parent().is_some_and(is_composer_vendor)
                && (holds_scripts || from.ends_with("composer"));
        for entry in entries {
            let entry = entry?;
            let (from, to, kind) = (entry.path(), to.join(entry.file_name()), entry.file_type()?);
            let name = entry.file_name().to_string_lossy().into_owned();
            if INNER_CACHES.contains(&&*name) {
                continue;
            } else if kind.is_symlink() {
                self.relink(&from, &to)?;
            } else if kind.is_dir()
                && (self.copies || is_vendor || may_lead_to_work_dir(&from, &name))
            {
                self.folder(&from, &to)?;
            } else if kind.is_file() && holds_autoloader {
                fs::copy(&from, &to)?;
            } else if !(kind.is_file()
                && (holds_scripts || super::python::names_sources(&name))
                && self.rewrite(&from, &to)?)
            {
                self.link_or_copy(&from, &to)?;
            }
        }
        Ok(())
    }

    fn relink(&self, from: &Path, to: &Path) -> io::Result<()> {
        let target = from.canonicalize().or_else(|_| fs::read_link(from))?;
        process::link(
            &target
                .strip_prefix(self.work_dir)
                .map_or(target.clone(), |inner| self.checkout.join(inner)),
            to,
        )
    }

    /// Copies a script or path file that names the working tree, naming the checkout instead.
    fn rewrite(&self, from: &Path, to: &Path) -> io::Result<bool> {
        let found = fs::metadata(from)?;
        let text = (found.len() <= COPY_LIMIT).then(|| fs::read_to_string(from).ok()).flatten();
        let work_dir = self.work_dir.to_string_lossy();
        let Some(text) = text.filter(|text| text.contains(&*work_dir)) else { return Ok(false) };
        let mut pieces = text.split(&*work_dir);
        let mut rewritten = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            // /srv/shop is no prefix of /srv/shop-tools.
            let is_longer_name =
                piece.starts_with(|c: char| c.is_alphanumeric() || "-_.".contains(c));
            rewritten +=
                &if is_longer_name { work_dir.clone() } else { self.checkout.to_string_lossy() };
            rewritten += piece;
        }
        fs::write(to, rewritten)?;
        fs::set_permissions(to, found.permissions())?;
        Ok(true)
    }
}

fn is_composer_vendor(folder: &Path) -> bool {
    folder.join("composer/autoload_real.php").exists()
}

/// The folders in which npm, pnpm, yarn, pip and uv put links or paths to a project's own code.
fn may_lead_to_work_dir(folder: &Path, name: &str) -> bool {
    let is_in_venv =
        |depth| folder.ancestors().nth(depth).is_some_and(|venv| venv.join("pyvenv.cfg").exists());
    match name {
        ".bin" | "site-packages" => true,
        "bin" | "Scripts" | "lib" | "Lib" => is_in_venv(1),
        _ => name.starts_with('@') || (name.starts_with("py") && is_in_venv(2)),
    }
}
