//! A Python project's environment: how to start a tool in it, and how to make it.

use std::collections::BTreeSet;

use toml::{Table, Value};

use super::super::files::{self, Files, fits, inside};
use crate::util::text;

const PROGRAM_FOLDERS: [&str; 4] = [".venv/bin", "venv/bin", ".venv/Scripts", "venv/Scripts"];

/// Each manager's lock file, how it starts a program, and how it installs.
const MANAGERS: [(&str, &str, &str); 4] = [
    ("uv.lock", "uv run --frozen", "uv sync --frozen"),
    ("poetry.lock", "poetry run", "poetry install"),
    ("pdm.lock", "pdm run", "pdm sync"),
    ("Pipfile.lock", "pipenv run", "pipenv sync --dev"),
];

pub struct Environment<'a> {
    files: &'a Files,
    folder: &'a str,
    pyproject: Table,
}

impl<'a> Environment<'a> {
    pub fn of(files: &'a Files, folder: &'a str) -> Self {
        let pyproject = files.read(folder, "pyproject.toml").and_then(|text| text.parse().ok());
        Self { files, folder, pyproject: pyproject.unwrap_or_default() }
    }

    /// `command`, started where `tool` is installed.
    ///
    /// An existing environment is preferred to uv and poetry, which may reinstall the project into
    /// it from wherever the gate runs.
    pub fn command(&self, tool: &str, command: &str) -> String {
        let is_python = command.starts_with("python ");
        match (self.programs_with(tool), self.manager(), self.programs_with("python")) {
            (Some(programs), ..) => format!("{programs}/{command}"),
            (_, Some((_, ("uv.lock", run, _))), _) => {
                let option = self.uv_option(tool).unwrap_or_else(|| format!(" --with {tool}"));
                format!("{run}{option} {command}")
            }
            (_, Some((_, (_, run, _))), _) => format!("{run} {command}"),
            (.., Some(programs)) if is_python => format!("{programs}/{command}"),
            _ if is_python => command.replacen("python", "python3", 1),
            _ => command.into(),
        }
    }

    /// The folder and the command that install from a lock file in the clone. `is_in_project` asks
    /// for the environment to be `.venv`.
    pub fn locked_install(&self, is_in_project: bool) -> Option<(String, String)> {
        let (folder, (lock, _, install)) =
            self.manager().filter(|it| self.files.has(it.0, it.1.0))?;
        let options =
            ["pytest", "ruff", "mypy"].into_iter().filter_map(|tool| self.uv_option(tool));
        let command = match lock {
            "uv.lock" if folder != self.folder => format!("{install} --all-packages --all-extras"),
            "uv.lock" => format!("{install}{}", String::from_iter(BTreeSet::from_iter(options))),
            "poetry.lock" if is_in_project => {
                format!("POETRY_VIRTUALENVS_IN_PROJECT=true {install}")
            }
            "Pipfile.lock" if is_in_project => format!("PIPENV_VENV_IN_PROJECT=1 {install}"),
            _ => install.into(),
        };
        Some((folder.into(), command))
    }

    /// What to give `pip install` so that it installs the project's needs and `tools`.
    pub fn pip_arguments(&self, tools: &[&str]) -> Option<String> {
        let lists =
            self.files.matching(self.folder, "{*requirements*.txt,requirements/{dev,test}*.txt}");
        let is_wanted = |path: &&str| !fits(text::last_name(path), "*prod* *doc* *lock*");
        let lists: Vec<_> = lists.into_iter().filter(is_wanted).collect();
        let name = |path| inside(self.folder, path).map(text::shell_word);
        let mut words: Vec<_> =
            lists.iter().filter_map(|it| Some(format!("-r {}", name(it)?))).collect();
        if lists.is_empty() {
            self.pyproject.get("project")?;
            let extra = self.list_with(&["project", "optional-dependencies"], "pytest");
            let target = extra.map_or(".".into(), |extra| format!(".[{extra}]"));
            words.push(format!("-e {}", text::shell_word(&target)));
        }
        words.extend(tools.iter().map(|tool| (*tool).to_owned()));
        Some(words.join(" "))
    }

    /// The relative path of the nearest virtual environment's programs, if it has `program`.
    fn programs_with(&self, program: &str) -> Option<String> {
        // A project with its own lock file does not share the environment above it.
        let is_locked = MANAGERS.iter().any(|manager| self.files.exists(self.folder, manager.0));
        let levels = files::upwards(self.folder).take(if is_locked { 1 } else { usize::MAX });
        let folders =
            (0..levels.count()).flat_map(|up| PROGRAM_FOLDERS.map(|it| "../".repeat(up) + it));
        let has = |folder: &str, ending| {
            self.files.exists(self.folder, &format!("{folder}/{program}{ending}"))
        };
        folders.into_iter().find(|folder| has(folder, "") || has(folder, ".exe"))
    }

    /// The folder with the lock file, and its manager. A uv workspace has one lock at its top.
    fn manager(&self) -> Option<(&'a str, (&'static str, &'static str, &'static str))> {
        let is_shared = |top: &str| {
            self.files
                .read(top, "pyproject.toml")
                .is_some_and(|it| it.contains("tool.uv.workspace"))
        };
        let mut folders =
            files::upwards(self.folder).filter(|it| *it == self.folder || is_shared(it));
        folders.find_map(|folder| {
            Some((folder, MANAGERS.into_iter().find(|it| self.files.exists(folder, it.0))?))
        })
    }

    /// What uv needs in order to install `tool`. `None` if the project does not list it.
    fn uv_option(&self, tool: &str) -> Option<String> {
        let usual = [
            &["project", "dependencies"][..],
            &["dependency-groups", "dev"],
            &["tool", "uv", "dev-dependencies"],
        ];
        if tool == "python"
            || usual.iter().any(|keys| self.at(keys).is_some_and(|it| lists(it, tool)))
        {
            return Some(String::new());
        }
        let option = |option: &str, name: &str| format!(" {option} {}", text::shell_word(name));
        let extra = self.list_with(&["project", "optional-dependencies"], tool);
        let group = || Some(option("--group", self.list_with(&["dependency-groups"], tool)?));
        extra.map(|extra| option("--extra", extra)).or_else(group)
    }

    /// The name of a list, in the table at `keys`, that has `tool`.
    fn list_with(&self, keys: &[&str], tool: &str) -> Option<&str> {
        let having = self.at(keys)?.as_table()?.iter().filter(|(_, list)| lists(list, tool));
        having.map(|(name, _)| &**name).min_by_key(|name| !fits(name, "dev test*"))
    }

    fn at(&self, keys: &[&str]) -> Option<&Value> {
        keys[1..].iter().try_fold(self.pyproject.get(keys[0])?, |value, key| value.get(key))
    }
}

/// Whether a list of requirements has `tool`, or a plugin that brings it along.
fn lists(list: &Value, tool: &str) -> bool {
    let requirements = list.as_array().into_iter().flatten().filter_map(Value::as_str);
    requirements.filter_map(|it| text::words(it).next()).any(|name| name.eq_ignore_ascii_case(tool))
}
