//! What one run needs: its command, its variables, and a fresh folder for scripts and reports.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use tempfile::TempDir;

use super::project::Project;
use super::report::NoReport;

const PATH_SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };

enum Change {
    Replace,
    AddOption,
    AddFolder,
}

pub struct Setup {
    pub command: String,
    pub project: Project,
    /// The test files that are wanted, if not all are.
    pub files: Option<Vec<String>>,
    variables: Vec<(&'static str, Change, String)>,
    /// With no link in it, since that is how Node names a script's own folder.
    folder: PathBuf,
    _owner: TempDir,
}

impl Setup {
    pub fn new(command: &str, project: Project, files: Option<&[String]>) -> io::Result<Self> {
        let owner = TempDir::with_prefix("ralph-git-tests-")?;
        let folder = owner.path().canonicalize()?;
        fs::create_dir(folder.join("reports"))?;
        let (command, files) = (command.to_owned(), files.map(<[_]>::to_vec));
        Ok(Self { command, project, files, variables: Vec::new(), folder, _owner: owner })
    }

    pub fn folder(&self) -> String {
        self.folder.to_string_lossy().into_owned()
    }

    pub fn path(&self, name: &str) -> String {
        self.folder.join(name).to_string_lossy().into_owned()
    }

    pub fn write(&self, name: &str, text: &str) -> io::Result<()> {
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&self.folder))?;
        fs::write(path, text)
    }

    /// Tells the scripts which runner is meant, and which files.
    pub fn write_settings(&self, runner: &str) -> io::Result<()> {
        let whole = |file: &String| self.project.real(file).to_string_lossy().into_owned();
        let files = self.files.as_ref().map(|files| files.iter().map(whole).collect::<Vec<_>>());
        let settings = serde_json::json!({ "runner": runner, "files": files });
        self.write("settings.json", &settings.to_string())
    }

    /// Puts `script` first on `PATH`, under the name of `program`.
    pub fn stand_in(&mut self, program: &str, script: &str) -> io::Result<()> {
        let name = format!("bin/{program}");
        self.write(&name, script)?;
        #[cfg(unix)]
        fs::set_permissions(self.path(&name), std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        self.add_folder("PATH", self.path("bin"));
        Ok(())
    }

    pub fn set(&mut self, name: &'static str, value: String) {
        self.variables.push((name, Change::Replace, value));
    }

    pub fn add_option(&mut self, name: &'static str, option: String) {
        self.variables.push((name, Change::AddOption, option));
    }

    pub fn add_folder(&mut self, name: &'static str, folder: String) {
        self.variables.push((name, Change::AddFolder, folder));
    }

    pub fn set_environment(&self, process: &mut Command) {
        for (name, change, ours) in &self.variables {
            let theirs = match process.get_envs().find(|(key, _)| key == name) {
                Some((_, value)) => value.map(OsString::from),
                None => env::var_os(name),
            };
            let parts = match (change, theirs.filter(|value| !value.is_empty())) {
                (Change::AddOption, Some(theirs)) => vec![theirs, " ".into(), ours.into()],
                (Change::AddFolder, Some(theirs)) => {
                    vec![ours.into(), PATH_SEPARATOR.into(), theirs]
                }
                _ => vec![ours.into()],
            };
            process.env(name, parts.into_iter().collect::<OsString>());
        }
    }

    /// The path and text of each report with this extension, oldest first. There is at least one.
    pub fn reports(&self, extension: &str) -> Result<Vec<(PathBuf, String)>, NoReport> {
        let entries = fs::read_dir(self.folder.join("reports")).map_err(|_| NoReport::Missing)?;
        let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension().is_some_and(|found| found == extension));
        paths.sort();
        if paths.is_empty() {
            return Err(NoReport::Missing);
        }
        paths.into_iter().map(|path| read_report(&path).map(|text| (path, text))).collect()
    }
}

pub fn read_report(path: &Path) -> Result<String, NoReport> {
    let bytes = fs::read(path).map_err(NoReport::unreadable)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// One word, as Node and pytest read it from a variable.
pub fn quoted(word: &str) -> String {
    format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\""))
}
