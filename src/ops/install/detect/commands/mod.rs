//! What a gate really starts, found by following its scripts, recipes and workspaces.

pub mod recipes;
mod scripts;

use std::collections::BTreeSet;

use super::files::{Files, fits, join};
use super::stacks::{self, Stack};
use crate::parse::code::shell;
use crate::util::text;

/// Programs that check nothing.
const NO_CHECKS: &str = "echo printf exit true : set export unset source . mkdir rm cp mv chmod touch \
    sleep rimraf pwd popd fi done";
const INSTALLERS: &str = "npm pnpm yarn bun pip pip3 uv poetry bundle composer";

/// One program that a gate starts.
#[derive(Clone, Debug)]
pub struct Started {
    pub folder: String,
    /// Without the variables that are set in front of it.
    pub words: Vec<String>,
    pub stack: Option<&'static Stack>,
    /// Whether a workspace's tool started it, as `turbo run test` does.
    pub is_by_workspace: bool,
}

/// A script that a command calls.
pub struct Call {
    pub folder: String,
    pub script: String,
    /// The stack of any program in it that is not known.
    pub stack: Option<&'static Stack>,
    pub is_by_workspace: bool,
}

impl Started {
    pub fn program(&self) -> &str {
        self.words.first().map_or("", |word| text::last_name(word))
    }

    /// Whether a word, or a path's last name, is among the space-separated `names`.
    pub fn has(&self, names: &str) -> bool {
        self.words.iter().any(|word| fits(text::last_name(word), names))
    }

    /// Whether it runs tests in a browser.
    pub fn drives_a_browser(&self) -> bool {
        self.has("playwright cypress") || self.words.iter().any(|it| it.contains("@playwright/"))
    }

    /// The values of the space-separated `options`, given as `--a b` or as `--a=b`.
    pub fn values_of(&self, options: &str) -> Vec<&str> {
        let apart = self.words.windows(2).filter(|it| fits(&it[0], options)).map(|it| &*it[1]);
        let joined = self.words.iter().filter_map(|word| word.split_once('='));
        apart.chain(joined.filter(|it| fits(it.0, options)).map(|it| it.1)).collect()
    }
}

/// The programs that `script` starts when it is run in `folder`, in order.
pub fn started_by(files: &Files, folder: &str, script: &str) -> Vec<Started> {
    let mut search = Search { files, seen: BTreeSet::new(), found: Vec::new() };
    search.follow(Call::new(folder, script));
    search.found
}

impl Call {
    pub fn new(folder: &str, script: &str) -> Self {
        Self { folder: folder.into(), script: script.into(), stack: None, is_by_workspace: false }
    }
}

struct Search<'a> {
    files: &'a Files,
    /// Scripts may call each other in a circle.
    seen: BTreeSet<(String, String)>,
    found: Vec<Started>,
}

impl Search<'_> {
    fn follow(&mut self, call: Call) {
        if !self.seen.insert((call.folder.clone(), call.script.clone())) {
            return;
        }
        // The current folder of the shell, and of each subshell that is open.
        let mut folders = vec![call.folder.clone()];
        for mut command in shell::commands(&call.script) {
            let folder = folders[command.subshells.min(folders.len() - 1)].clone();
            folders.resize(command.subshells + 1, folder.clone());
            let is_prefix = |word: &String| word.contains('=') || fits(word, "env cross-env exec");
            command.words.drain(..command.words.iter().take_while(|it| is_prefix(it)).count());
            match &command.words[..] {
                [] => {}
                // A folder that is worked out at run time is usually the top of the repository.
                [cd, to] if fits(cd, "cd pushd") && to.contains('$') => {}
                [cd, to] if fits(cd, "cd pushd") => folders[command.subshells] = join(&folder, to),
                _ => {
                    let stack = stack_of(&command.words).or(call.stack);
                    let (words, is_by_workspace) = (command.words, call.is_by_workspace);
                    self.start(Started { folder, words, stack, is_by_workspace });
                }
            }
        }
    }

    fn start(&mut self, started: Started) {
        let installs = fits(started.program(), INSTALLERS)
            && started.words.iter().take(3).any(|word| fits(word, "install ci sync rebuild"));
        if installs || fits(&started.words[0], NO_CHECKS) {
            return;
        }
        let calls = scripts::calls(self.files, &started)
            .or_else(|| recipes::calls(self.files, &started))
            .or_else(|| shell_script(self.files, &started));
        let Some(calls) = calls else { return self.found.push(started) };
        for call in calls {
            let is_by_workspace = call.is_by_workspace || started.is_by_workspace;
            self.follow(Call { is_by_workspace, ..call });
        }
    }
}

fn stack_of(words: &[String]) -> Option<&'static Stack> {
    let of = |word| stacks::all().iter().find(|it| fits(text::last_name(word), &it.programs));
    words.iter().find_map(|word| of(word))
}

/// The script that a command gives to a shell, as text or as a file.
fn shell_script(files: &Files, started: &Started) -> Option<Vec<Call>> {
    let is_by_shell = fits(started.program(), "sh bash");
    if let (true, [script]) = (is_by_shell, &started.values_of("-c -ec")[..]) {
        return Some(vec![Call::new(&started.folder, script)]);
    }
    let mut words = started.words.iter().skip(usize::from(is_by_shell));
    let path = words.find(|word| !word.starts_with('-'))?;
    // A stack's own wrapper, such as `./mvnw`, is a shell script too.
    let script =
        files.read(&started.folder, path).filter(|_| stack_of(&started.words).is_none())?;
    let first_line = script.lines().next()?;
    let is_shell =
        path.ends_with(".sh") || first_line.starts_with("#!") && first_line.contains("sh");
    is_shell.then(|| vec![Call::new(&started.folder, &script)])
}
