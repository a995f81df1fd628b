//! A head start for Cargo in a new checkout, where building every dependency again could take
//! longer than a gate's timeout.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use walkdir::WalkDir;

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

/// Copies the built dependencies of the project at `home` into a `checkout` that has no build yet.
/// Nothing made from the project's own packages is copied, so no other code can pass for its code.
pub fn seed(home: &Path, checkout: &Path) -> io::Result<()> {
    let shared = std::env::var_os("CARGO_TARGET_DIR");
    seed_from(home, &home.join(shared.unwrap_or("target".into())), checkout)
}

fn seed_from(home: &Path, target: &Path, checkout: &Path) -> io::Result<()> {
    let from = target.join("debug");
    if checkout.join("target").exists() || !from.is_dir() {
        return Ok(());
    }
    // A build that is under way has files that are half written.
    let lock = File::open(from.join(".cargo-lock"))?;
    lock.try_lock_shared()?;
    let foreign = &foreign_packages(home)? & &foreign_packages(checkout)?;
    let units = fs::read_dir(from.join(".fingerprint"))?.flatten().map(|unit| unit.path());
    let hashes: BTreeSet<_> = units
        .filter_map(|unit| name_and_hash(&unit))
        .filter_map(|(package, hash)| foreign.contains(&package).then_some(hash))
        .collect();
    // Fingerprints go last, so that Cargo builds whatever an interrupted copy left out.
    for folder in ["deps", "build", ".fingerprint"] {
        let to = checkout.join("target/debug").join(folder);
        for entry in fs::read_dir(from.join(folder))?.flatten() {
            if name_and_hash(&entry.path()).is_some_and(|(_, hash)| hashes.contains(&hash)) {
                copy_with_times(&entry.path(), &to.join(entry.file_name()))?;
            }
        }
    }
    Ok(())
}

/// The names that only packages from a registry or a git remote have.
fn foreign_packages(project: &Path) -> io::Result<BTreeSet<String>> {
    let text = fs::read_to_string(project.join("Cargo.lock"))?;
    let Lockfile { package } = toml::from_str(&text).map_err(io::Error::other)?;
    let (own, foreign): (Vec<_>, Vec<_>) = package.into_iter().partition(|it| it.source.is_none());
    let names = foreign.into_iter().map(|package| package.name);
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
    use crate::util::files;

    #[test]
    fn only_other_peoples_code_is_copied() {
        let (home, checkout) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let lockfile = |patched: &str| {
            format!(
                "package = [{{ name = 'shop' }}, {{ name = 'shop', source = 'r' }}, \
                 {{ name = 'a-b', source = 'r' }}, {{ name = 'patched'{patched} }}]"
            )
        };
        files::write(&home.path().join("Cargo.lock"), lockfile("").as_bytes()).unwrap();
        let committed = lockfile(", source = 'r'");
        files::write(&checkout.path().join("Cargo.lock"), committed.as_bytes()).unwrap();
        let foreign = [".fingerprint/a-b-1/lib", "build/a-b-1/out/made.rs", "deps/liba_b-1.rlib"];
        let own =
            [".cargo-lock", ".fingerprint/shop-2/lib", "deps/shop-2", ".fingerprint/patched-3/lib"];
        for path in foreign.iter().chain(&own) {
            files::write(&home.path().join("target/debug").join(path), b"").unwrap();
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
        let mut expected = built(home.path());
        expected.retain(|(path, _)| foreign.iter().any(|wanted| path == Path::new(wanted)));

        seed_from(home.path(), &home.path().join("target"), checkout.path()).unwrap();
        assert_eq!((expected.len(), built(checkout.path())), (3, expected));
    }
}
