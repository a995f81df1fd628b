//! The steps of `install`.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::detect::{self, Detected};
use super::hooks::{self, Placement};
use super::{driver, starter, survey};
use crate::git::Repo;
use crate::history::state::Bookkeeping;
use crate::history::walk::History;
use crate::ops::discover::Survey;
use crate::parse::config;
use crate::parse::config::Config;
use crate::util::console::Console;
use crate::util::error::Result;
use crate::util::text;
use crate::verify::gate::Runner;
use crate::verify::job::{Cause, GateResult, Job};

/// A clone that has just been set up.
pub struct Installation {
    /// The user's current folder, relative to the top of the repository.
    pub folder: String,
    pub config: Config,
    pub survey: Survey,
    pub placement: Placement,
    /// Whether the configuration was written just now.
    pub is_new: bool,
    /// The gates that were found or asked for.
    pub wanted: Vec<Detected>,
}

/// A new gate's first run.
pub struct FirstRun {
    pub name: String,
    pub result: GateResult,
    pub elapsed: Duration,
    /// The `metric` line that would make the gate a ratchet, and the ratchet's starting value.
    pub ratchet: Option<(String, f64)>,
}

impl Installation {
    /// Writes the configuration if there is none, and puts the hooks and the merge driver in place.
    /// `given` are the user's `NAME=CMD` arguments. Bad input is found before anything changes.
    pub fn new(repo: &Repo, folder: String, given: &[String]) -> Result<Self> {
        let root = repo.root()?;
        let mut wanted = starter::given_gates(given, &folder)?;
        // Do not replace a committed configuration that is missing from the working tree. The hooks
        // would refuse the new file as a change to it.
        let existing = match Config::from_working_tree(repo)? {
            None => {
                let committed = repo.file_id(repo.tree_of(repo.head()?)?, config::FILE)?;
                committed.map(|blob| Config::from_blob(repo, blob)).transpose()?
            }
            working => working,
        };
        let survey = survey::run(repo, existing.as_ref().unwrap_or(&Config::default()), &folder)?;
        let is_new = existing.is_none();
        if wanted.is_empty() && existing.as_ref().is_none_or(|config| config.gates.is_empty()) {
            wanted = starter::detected_gates(root, &folder);
        }
        for gate in &mut wanted {
            gate.tests = detect::runner(root, &gate.run);
        }
        let config = match existing {
            Some(config) => config,
            None => {
                // Fail if there are conflicts, or the gates' first run would read the markers as
                // code.
                repo.index().tree()?;
                let plan = survey.fixed_plan();
                let log =
                    survey.log.as_deref().filter(|_| plan.is_some() && !survey.log_is_ignored);
                let visible = repo.visible_files()?;
                let setup =
                    starter::setup(root, &wanted, &|path| visible.iter().any(|it| it == path));
                let text = starter::text(plan, log, setup.as_deref(), &wanted);
                let config = Config::parse(text.as_bytes())?;
                repo.write_working_file(config::FILE, text.as_bytes())?;
                config
            }
        };
        let placement = hooks::install(repo)?;
        let named = config.plan.iter().chain(&config.progress).map(String::as_str);
        driver::install(repo, survey.paths().chain(named))?;
        Ok(Self { folder, config, survey, placement, is_new, wanted })
    }

    /// Reads history and runs each new gate once, so that the first commit finds both in the cache.
    pub fn run_new_gates(&mut self, repo: &Repo, console: &dyn Console) -> Result<Vec<FirstRun>> {
        let runs = self.run_gates(repo, console)?;
        // A runner that cannot be reached, as in a container, must not get every commit refused.
        let has_no_report = |run: &FirstRun| {
            run.result.as_ref().is_err_and(|it| matches!(it.cause, Cause::NoReport(_)))
        };
        if !runs.iter().any(has_no_report) {
            return Ok(runs);
        }
        let bytes = repo.working_file(config::FILE, config::SIZE_LIMIT)?.unwrap_or_default();
        let mut text = String::from_utf8_lossy(&bytes).into_owned();
        for (gate, _) in self.wanted.iter_mut().zip(&runs).filter(|(_, run)| has_no_report(run)) {
            let with_tests = starter::table(gate);
            gate.tests = None;
            text = text.replace(&with_tests, &starter::table(gate));
        }
        self.config = Config::parse(text.as_bytes())?;
        repo.write_working_file(config::FILE, text.as_bytes())?;
        self.run_gates(repo, console)
    }

    fn run_gates(&self, repo: &Repo, console: &dyn Console) -> Result<Vec<FirstRun>> {
        let summary = History::for_committing(repo, console)?.summary(repo.head()?)?;
        if !self.is_new || self.wanted.is_empty() {
            return Ok(Vec::new());
        }
        let bookkeeping = Bookkeeping::new(&self.config, &[&summary.state]);
        let index = repo.working_index()?;
        let runner = Runner::new(repo, console, index.tree()?, &bookkeeping);
        let mut runner = runner.in_place_if_same(Some(&index)).trusting_cache(false);
        let first_run = |(gate, found): (_, &Detected)| {
            let start = Instant::now();
            let result = runner.run(&Job::gate(gate))?;
            let ratchet =
                result.as_ref().err().and_then(|failure| starter::ratchet(found, &failure.output));
            Ok(FirstRun { name: found.name.clone(), result, elapsed: start.elapsed(), ratchet })
        };
        self.config.gates.iter().zip(&self.wanted).map(first_run).collect()
    }

    /// The wanted gates that the configuration lacks, or has with a different command.
    pub fn unmet(&self) -> impl Iterator<Item = &Detected> {
        let is_met = |wanted: &Detected| {
            self.config.gate(&wanted.name).is_some_and(|gate| gate.run == wanted.run)
        };
        self.wanted.iter().filter(move |wanted| !is_met(wanted))
    }

    /// The command that commits the configuration, with the plans and the log if they are new too.
    /// `None` if it is committed already.
    pub fn commit_command(
        &self,
        repo: &Repo,
        runs: &[FirstRun],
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
        let paths = survey::pathspecs(paths, &self.folder);
        // Before the first commit, the code that the gates need is not committed either.
        let add = match (head, repo.ignores(config::FILE)?) {
            (None, false) => "git add -A".to_owned(),
            (None, true) => format!("git add -A && git add -f {paths}"),
            (Some(_), false) => format!("git add {paths}"),
            (Some(_), true) => format!("git add -f {paths}"),
        };
        let unfit = paths_to_ignore(repo)?;
        let add = match unfit.is_empty() {
            true => add,
            // The leading newline is for a `.gitignore` whose last line has none.
            false => format!(
                "printf '%s\\n' '' {} >>{} && {add}",
                text::shell_words(&unfit, usize::MAX),
                survey::pathspecs([".gitignore"], &self.folder)
            ),
        };
        let red: Vec<_> =
            runs.iter().filter(|run| run.result.is_err()).map(|run| &*run.name).collect();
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
        let is_unfit = is_environment
            || text::is_among(name, "node_modules .venv .envrc .netrc id_rsa id_ed25519")
            || text::is_among(ending, "pem key p12 pfx");
        is_unfit.then(|| name.to_owned())
    };
    let untracked = repo.index().worktree_changes()?.untracked;
    Ok(untracked.iter().filter_map(|path| path.split('/').find_map(pattern)).collect())
}
