//! Keeping Cargo's built dependencies, since building them again could take longer than a gate's
//! timeout. Nothing that was built from the project's own packages is ever kept.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use walkdir::WalkDir;

use crate::util::error::Result;
use crate::util::files;

/// The folders of a profile whose entries each belong to one package.
const UNIT_FOLDERS: [&str; 3] = ["deps", "build", ".fingerprint"];

#[derive(Deserialize)]
struct Lockfile {
    package: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    /// `None` for the project's own.
    source: Option<String>,
}

/// Copies the built dependencies from `work_dir` into a `checkout` that has no build yet.
pub fn copy_dependencies(work_dir: &Path, checkout: &Path) -> io::Result<()> {
    let shared = std::env::var_os("CARGO_TARGET_DIR");
    copy_dependencies_from(work_dir, &work_dir.join(shared.unwrap_or("target".into())), checkout)
}

fn copy_dependencies_from(work_dir: &Path, target: &Path, checkout: &Path) -> io::Result<()> {
    let from = target.join("debug");
    if checkout.join("target").exists() || !from.is_dir() {
        return Ok(());
    }
    // A build that is under way has files that are half written.
    let lock = File::open(from.join(".cargo-lock"))?;
    lock.try_lock_shared()?;
    let external = &external_packages(work_dir)? & &external_packages(checkout)?;
    let hashes = unit_hashes(&from, &external);
    // Fingerprints go last, so that Cargo builds whatever an interrupted copy left out.
    for folder in UNIT_FOLDERS {
        let to = checkout.join("target/debug").join(folder);
        for entry in fs::read_dir(from.join(folder))?.flatten() {
            if name_and_hash(&entry.path()).is_some_and(|(_, hash)| hashes.contains(&hash)) {
                copy_with_times(&entry.path(), &to.join(entry.file_name()))?;
            }
        }
    }
    Ok(())
}

/// Removes everything from a `target` folder except the built dependencies, and the incremental
/// cache, which the compiler keys by content.
pub fn keep_only_dependencies(target: &Path) -> Result<()> {
    let external = target.parent().and_then(|project| external_packages(project).ok());
    for profile in entries(target) {
        if !profile.join(".fingerprint").is_dir() {
            files::remove(&profile)?;
            continue;
        }
        let hashes =
            external.as_ref().map(|names| unit_hashes(&profile, names)).unwrap_or_default();
        let is_own = |unit: &PathBuf| name_and_hash(unit).is_none_or(|it| !hashes.contains(&it.1));
        for entry in entries(&profile).filter(|entry| !entry.ends_with("incremental")) {
            match UNIT_FOLDERS.iter().any(|folder| entry.ends_with(folder)) {
                true => entries(&entry).filter(is_own).try_for_each(|unit| files::remove(&unit))?,
                false => files::remove(&entry)?,
            }
        }
    }
    Ok(())
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The hashes in the names of what was built from `packages`.
fn unit_hashes(profile: &Path, packages: &BTreeSet<String>) -> BTreeSet<String> {
    let units = entries(&profile.join(".fingerprint")).filter_map(|unit| name_and_hash(&unit));
    units.filter_map(|(package, hash)| packages.contains(&package).then_some(hash)).collect()
}

/// The names of the packages from a registry or a git remote, unless the project uses one too.
fn external_packages(project: &Path) -> io::Result<BTreeSet<String>> {
    let text = fs::read_to_string(project.join("Cargo.lock"))?;
    let Lockfile { package } = toml::from_str(&text).map_err(io::Error::other)?;
    let (own, external): (Vec<_>, Vec<_>) = package.into_iter().partition(|it| it.source.is_none());
    let names = external.into_iter().map(|package| package.name);
    Ok(names.filter(|name| own.iter().all(|own| own.name != *name)).collect())
}

/// The parts of `serde-0123456789abcdef` or `libserde-0123456789abcdef.rlib`.
fn name_and_hash(path: &Path) -> Option<(String, String)> {
    let (name, hash) = path.file_prefix()?.to_str()?.rsplit_once('-')?;
    Some((name.to_owned(), hash.to_owned()))
}

/// Cargo builds a unit again if it is older than one that it depends on.
fn copy_with_times(from: &Path, to: &Path) -> io::Result<()> {
    for entry in WalkDir::new(from).follow_links(true) {
        let entry = entry.map_err(io::Error::other)?;
        let inner = entry.path().strip_prefix(from).map_err(io::Error::other)?;
        let copy: PathBuf = to.join(inner).components().collect();
        if entry.file_type().is_file() {
            copy.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::copy(entry.path(), &copy)?;
            // A build script's output may be read-only, which only Windows minds here.
            let file = File::options().write(cfg!(windows)).read(true).open(&copy)?;
            file.set_modified(fs::metadata(entry.path())?.modified()?)?;
        } else if entry.file_type().is_dir() {
            fs::create_dir_all(&copy)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_other_peoples_code_is_copied() {
        let (work_dir, checkout) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let lockfile = |patched: &str| {
            format!(
                "package = [{{ name = 'shop' }}, {{ name = 'shop', source = 'r' }}, \
                 {{ name = 'a-b', source = 'r' }}, {{ name = 'patched'{patched} }}]"
            )
        };
        files::write(&work_dir.path().join("Cargo.lock"), lockfile("").as_bytes()).unwrap();
        let committed = lockfile(", source = 'r'");
        files::write(&checkout.path().join("Cargo.lock"), committed.as_bytes()).unwrap();
        let external = [".fingerprint/a-b-1/lib", "build/a-b-1/out/made.rs", "deps/liba_b-1.rlib"];
        let own =
            [".cargo-lock", ".fingerprint/shop-2/lib", "deps/shop-2", ".fingerprint/patched-3/lib"];
        for path in external.iter().chain(&own) {
            files::write(&work_dir.path().join("target/debug").join(path), b"").unwrap();
        }
        let built = |project: &Path| -> Vec<_> {
            let debug = project.join("target/debug");
            let walk = WalkDir::new(&debug).sort_by_file_name().into_iter().flatten();
            let describe = |file: walkdir::DirEntry| {
                let time = file.metadata().unwrap().modified().unwrap();
                (file.path().strip_prefix(&debug).unwrap().to_owned(), time)
            };
            walk.filter(|entry| entry.file_type().is_file()).map(describe).collect()
        };
        let mut expected = built(work_dir.path());
        expected.retain(|(path, _)| external.iter().any(|wanted| path == Path::new(wanted)));

        copy_dependencies_from(work_dir.path(), &work_dir.path().join("target"), checkout.path())
            .unwrap();
        assert_eq!((expected.len(), built(checkout.path())), (3, expected));
    }
}
