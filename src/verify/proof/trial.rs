//! What the steps of one proof share.

use super::cases::Cases;
use super::request::Request;
use super::runs::{self, Runs};
use super::without::Without;
use super::work::Work;
use crate::git::{Oid, Repo};
use crate::parse::code::tests;
use crate::util::error::Result;
use crate::util::text;
use crate::verify::checkout::Checkout;
use crate::verify::gate::cache::RunRecord;
use crate::verify::runners;

pub struct Trial<'a, 'repo> {
    pub repo: &'repo Repo,
    pub request: &'a Request<'a>,
    /// The tree with the work.
    pub tree: Oid,
    pub work: Work,
    pub without: Without,
    pub cases: Cases<'repo>,
    pub runs: Runs<'a, 'repo>,
    pub doubts: Doubts,
    /// The older tests that only follow a rename. They passed before the work, so they prove nothing.
    pub renamed_tests: Vec<String>,
}

/// Why the absence of a proof may not be the story's fault.
#[derive(Default)]
pub struct Doubts {
    /// In the order in which they arose.
    pub reasons: Vec<String>,
    /// Whether any of them is about this machine.
    pub may_change: bool,
    /// The programs and packages that were not installed.
    pub missing: Vec<String>,
}

impl<'a, 'repo> Trial<'a, 'repo> {
    pub fn new(checkout: &'a mut Checkout<'repo>, request: &'a Request<'a>) -> Result<Self> {
        let repo = checkout.repo();
        let cases = Cases::new(repo);
        let work = Work::read(repo, request, &cases)?;
        Ok(Self {
            repo,
            request,
            tree: request.commit.tree,
            without: Without::new(repo, request, &work)?,
            work,
            cases,
            runs: Runs::new(checkout, request),
            doubts: Doubts::default(),
            renamed_tests: Vec::new(),
        })
    }

    /// Whether the project has a test yet. Before it has, the gate's command may not even exist.
    pub fn has_any_test(&self) -> Result<bool> {
        let files = self.repo.diff(self.repo.empty_tree(), self.tree)?;
        Ok(files.iter().any(|file| tests::may_contain_tests(&file.path)))
    }
}

impl Doubts {
    pub fn add(&mut self, reason: String) {
        self.reasons.push(reason);
    }

    pub fn add_for_machine(&mut self, reason: String) {
        self.may_change = true;
        self.add(reason);
    }

    /// Adds a run that left no report.
    pub fn add_run(&mut self, record: &RunRecord) {
        match runs::missing(record) {
            Some(name) => self.add_missing(name),
            None => {
                let last = record.output.lines().rfind(|line| line.contains(char::is_alphabetic));
                let said = last.map(|line| format!(": {}", text::line(line, 160)));
                let failure = record.failure.as_deref().unwrap_or("the tests left no report");
                self.add_for_machine(format!("{failure}{}", said.unwrap_or_default()));
            }
        }
    }

    /// Adds a test's failure if the machine is to blame for it, and returns whether it is.
    pub fn blames_machine(&mut self, test: &str, message: &str) -> bool {
        match runners::missing_dependency(message) {
            _ if let Some(folder) = runners::missing_build(message) => {
                self.add_missing_build(folder)
            }
            Some(name) => self.add_missing(name),
            None if runners::needs_a_service(message) => self.add_for_machine(format!(
                "{} needs a server or a network that it cannot reach",
                text::line(test, 120)
            )),
            None if runners::imports_copy(message) => {
                self.add_for_machine(text::line(message, 300))
            }
            None => return false,
        }
        true
    }

    /// No tree is tried with another's build output, so a test may find none in `folder`.
    pub fn add_missing_build(&mut self, folder: &str) {
        self.add(format!(
            "the tests need {folder}/, and a proof runs only the gate with `tests`; \
             make that gate's command build it first"
        ));
    }

    fn add_missing(&mut self, name: String) {
        self.add_for_machine(format!("`{}` is not installed", text::line(&name, 80)));
        if !self.missing.contains(&name) {
            self.missing.push(name);
        }
    }
}
