//! Editable Python installs, which import from the working tree wherever the gate runs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const LIST_SITES: &str =
    "import site; print(*site.getsitepackages(), site.getusersitepackages(), sep='\\n')";

/// Whether a file in site-packages is one through which an editable install finds its sources.
pub fn names_sources(name: &str) -> bool {
    name.ends_with(".pth")
        || name.ends_with(".egg-link")
        || (name.contains("_editable_") && name.ends_with(".py"))
}

/// Those of `differences` that an environment outside the working tree can import. One inside is
/// mirrored and relinked, but nothing can relink a conda, poetry or system install.
pub fn reachable_from_outside(work_dir: &Path, differences: &[String]) -> Vec<String> {
    let mut modules: Vec<_> =
        differences.iter().filter(|path| path.ends_with(".py")).cloned().collect();
    if !modules.is_empty() {
        let sources = installed_sources(work_dir);
        modules.retain(|module| {
            sources.iter().any(|source| {
                Path::new(module).starts_with(source)
                    || Path::new(module).with_extension("") == *source
            })
        });
    }
    modules
}

/// The folders, relative to the working tree, from which such an environment imports.
pub fn import_folders(work_dir: &Path) -> Vec<PathBuf> {
    let folder = |source: PathBuf| {
        let path = work_dir.join(&source);
        // An install names either a folder of packages, or one package or module.
        let is_folder = path.is_dir() && !path.join("__init__.py").exists();
        source.parent().filter(|_| !is_folder).unwrap_or(&source).to_owned()
    };
    installed_sources(work_dir).into_iter().map(folder).collect()
}

fn installed_sources(work_dir: &Path) -> Vec<PathBuf> {
    let sites = site_folders(work_dir).into_iter().filter(|site| !site.starts_with(work_dir));
    sites.flat_map(|site| sources_in(&site, work_dir)).collect()
}

/// Where the Pythons that a gate is likely to start keep their packages.
fn site_folders(work_dir: &Path) -> Vec<PathBuf> {
    let mut pythons = vec![vec!["python3"], vec!["python"]];
    pythons.extend(work_dir.join("poetry.lock").exists().then(|| vec!["poetry", "run", "python"]));
    let listings = pythons.iter().filter_map(|python| {
        // Isolated, so that a `site.py` in the project is not what answers.
        let mut command = Command::new(python[0]);
        command
            .args(&python[1..])
            .args(["-I", "-c", LIST_SITES])
            .current_dir(work_dir)
            .stdin(Stdio::null());
        String::from_utf8(command.output().ok()?.stdout).ok()
    });
    let mut sites: Vec<_> = listings
        .flat_map(|listing| {
            listing
                .lines()
                .filter_map(|site| Path::new(site).canonicalize().ok())
                .collect::<Vec<_>>()
        })
        .collect();
    sites.sort();
    sites.dedup();
    sites
}

/// The places in the working tree, relative to it, that the installs in `site` point to.
fn sources_in(site: &Path, work_dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(site).into_iter().flatten().flatten();
    let pointers = entries.filter(|entry| names_sources(&entry.file_name().to_string_lossy()));
    let texts = pointers.filter_map(|entry| fs::read_to_string(entry.path()).ok());
    let inside = |word: &str| Some(Path::new(word.trim()).strip_prefix(work_dir).ok()?.to_owned());
    texts
        .flat_map(|text| text.split(['\n', '\'', '"']).filter_map(inside).collect::<Vec<_>>())
        .collect()
}
