//! The steps of `install`.

use std::collections::BTreeSet;

use super::detect::{self, Detected, Files, Gap, Layout};
use super::hooks::{self, Placement};
use super::{driver, starter, survey};
use crate::git::Repo;
use crate::ops::discover::Survey;
use crate::parse::config;
use crate::parse::config::Config;
use crate::util::error::Result;
use crate::util::text;

/// What `install` found in a clone, and what it will write there.
pub struct Installation {
    /// The user's current folder, relative to the top of the repository.
    pub folder: String,
    pub config: Config,
    pub survey: Survey,
    pub layout: Layout,
    /// Whether there was no configuration before.
    pub is_new: bool,
    /// The gates that were found or asked for.
    pub wanted: Vec<Detected>,
}

impl Installation {
    /// Looks at the clone, and changes nothing. `given` are the user's `NAME=CMD` arguments.
    pub fn prepare(repo: &Repo, folder: String, given: &[String]) -> Result<Self> {
        let layout = Layout::new(Files::of(repo)?);
        let given = starter::given_gates(&layout.files, given, &folder)?;
        // Do not replace a committed configuration that is missing from the working tree. The hooks
        // would refuse the new file as a change to it.
        let existing = match Config::from_working_tree(repo)? {
            None => {
                let committed = repo.file_id(repo.head_tree()?, config::FILE)?;
                committed.map(|blob| Config::from_blob(repo, blob)).transpose()?
            }
            working => working,
        };
        let (is_new, config) = (existing.is_none(), existing.unwrap_or_default());
        let survey = survey::run(repo, &config, &folder)?;
        let wanted = match (given.is_empty(), config.gates.is_empty()) {
            (false, _) => given,
            (true, true) => detect::gates_with_inputs(&layout, &folder),
            (true, false) => starter::gates_to_add(&layout, &config),
        };
        let mut this = Self { folder, config, survey, layout, is_new, wanted };
        if is_new {
            this.config = Config::parse(this.config_text().as_bytes())?;
        }
        Ok(this)
    }

    /// Writes the configuration if there is none, and puts the hooks and the merge driver in place.
    pub fn write(&mut self, repo: &Repo) -> Result<Placement> {
        if self.is_new {
            // Fail if there are conflicts, or the gates' first run would read the markers as code.
            repo.index().tree()?;
            self.write_config(repo)?;
        }
        let placement = hooks::install(repo)?;
        let named = self.config.plan.iter().chain(&self.config.progress).map(String::as_str);
        driver::install(repo, self.survey.paths().chain(named))?;
        Ok(placement)
    }

    /// The text of a new configuration with the wanted gates.
    pub fn config_text(&self) -> String {
        let plan = self.survey.fixed_plan();
        let log =
            self.survey.log.as_deref().filter(|_| plan.is_some() && !self.survey.log_is_ignored);
        starter::text(plan, log, detect::setup(&self.layout, &self.wanted).as_deref(), &self.wanted)
    }

    pub(super) fn write_config(&mut self, repo: &Repo) -> Result<()> {
        let text = self.config_text();
        self.config = Config::parse(text.as_bytes())?;
        repo.write_working_file(config::FILE, text.as_bytes())
    }

    /// What the configuration's gates leave out.
    pub fn gaps(&self) -> Vec<Gap> {
        detect::gaps(&self.layout, &self.config.gates)
    }

    /// Lines for `.gitignore`: the folders that the new gates write, and that it lacks.
    pub fn output_to_ignore(&self, repo: &Repo) -> Result<BTreeSet<String>> {
        let mut names = BTreeSet::new();
        for gate in self.wanted.iter().filter(|_| self.is_new) {
            let Some(name) = &gate.writes else { continue };
            if !repo.ignores(format!("{}/{name}/any", gate.folder).trim_start_matches('/'))? {
                // `build` may be a source folder elsewhere, so only this project's is ignored.
                names.insert(
                    format!("/{}/{name}/", globset::escape(&gate.folder)).replace("//", "/"),
                );
            }
        }
        Ok(names)
    }

    /// The wanted gates that the configuration lacks, or has with a different command.
    pub fn unmet(&self) -> impl Iterator<Item = &Detected> {
        let is_met = |wanted: &Detected| {
            self.config.gate(&wanted.name).is_some_and(|gate| gate.run == wanted.run)
        };
        self.wanted.iter().filter(move |wanted| !is_met(wanted))
    }

    /// The command that commits the configuration, with the plans and the log if they are new too.
    /// It skips the `red` gates. `None` if the configuration is committed already.
    pub fn commit_command(
        &self,
        repo: &Repo,
        red: &[&str],
        in_loop: bool,
    ) -> Result<Option<String>> {
        let head = repo.head()?;
        let tree = repo.tree_of(head)?;
        if repo.entry(tree, config::FILE)?.is_some() {
            return Ok(None);
        }
        let mut paths = vec![config::FILE];
        for path in self.survey.paths() {
            paths.extend(repo.entry(tree, path)?.is_none().then_some(path));
        }
        let mut to_ignore = self.output_to_ignore(repo)?;
        paths.extend((!to_ignore.is_empty()).then_some(".gitignore"));
        to_ignore.extend(paths_to_ignore(repo)?);
        let paths = survey::pathspecs(paths, &self.folder);
        // Before the first commit, the code that the gates need is not committed either.
        let add = match (head, repo.ignores(config::FILE)?) {
            (None, false) => "git add -A".to_owned(),
            (None, true) => format!("git add -A && git add -f {paths}"),
            (Some(_), false) => format!("git add {paths}"),
            (Some(_), true) => format!("git add -f {paths}"),
        };
        let add = match to_ignore.is_empty() {
            true => add,
            // The leading newline is for a `.gitignore` whose last line has none.
            false => format!(
                "printf '%s\\n' '' {} >>{} && {add}",
                text::shell_words(&to_ignore, usize::MAX),
                survey::pathspecs([".gitignore"], &self.folder)
            ),
        };
        let skip = match red.is_empty() || in_loop {
            true => String::new(),
            false => format!("RALPH_SKIP={} ", text::shell_word(&red.join(","))),
        };
        Ok(Some(format!("{add} && {skip}git commit -m 'Gate commits with ralph-git'")))
    }
}

/// The names of the secrets and dependency folders that `git add -A` would put in the first commit.
/// Empty if there is a commit already.
pub fn paths_to_ignore(repo: &Repo) -> Result<BTreeSet<String>> {
    if repo.head()?.is_some() {
        return Ok(BTreeSet::new());
    }
    let pattern = |name: &str| {
        let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
        let is_environment = (name.starts_with(".env.") || ending == "env")
            && !text::is_among(ending, "example sample template dist test");
        let is_private = is_environment
            || text::is_among(name, "node_modules .venv .envrc .netrc id_rsa id_ed25519")
            || text::is_among(ending, "pem key p12 pfx");
        is_private.then(|| name.to_owned())
    };
    let untracked = repo.index().worktree_changes()?.untracked;
    Ok(untracked.iter().filter_map(|path| path.split('/').find_map(pattern)).collect())
}
