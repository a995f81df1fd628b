//! The scripts in `package.json` that a command calls.

use super::super::files::{Files, fits, join};
use super::super::package::Package;
use super::super::stacks;
use super::{Call, Started};
use crate::util::text;

const MANAGERS: &str = "npm pnpm yarn bun";
/// These take several scripts' names at once.
const LIST_RUNNERS: &str = "run-s run-p npm-run-all turbo nx";
const ALL_MEMBERS: &str = "turbo nx lerna -r --recursive --workspaces -ws workspaces";

/// `None` if the command calls no script. It may call one that no package has.
pub fn calls(files: &Files, started: &Started) -> Option<Vec<Call>> {
    if started.has("concurrently") {
        let script = |word: &String| word.replacen("npm:", "npm run ", 1);
        let scripts = started.words.iter().map(script).filter(|script| script.contains(' '));
        return Some(scripts.map(|script| call(&started.folder, &script, false)).collect());
    }
    let is_bun_command =
        started.words.windows(2).any(|it| it[0] == "bun" && fits(&it[1], "test build"));
    let runs_scripts = fits(started.program(), MANAGERS) && !started.has("exec dlx x");
    if is_bun_command || !(runs_scripts || started.has(LIST_RUNNERS) || started.has("lerna")) {
        return None;
    }
    let folder = started.values_of("--prefix -C --dir --cwd").first().copied().unwrap_or_default();
    let package = Package::read(files, &join(&started.folder, folder));
    // To pnpm, `-w` means the top of the workspace.
    let short = if started.has("npm") { "-w" } else { "-F" };
    let chosen = started.values_of(&format!("--workspace workspace --filter --scope {short}"));
    if chosen.is_empty() && !started.has(ALL_MEMBERS) {
        return Some(called_in(&package, started, false)).filter(|calls| !calls.is_empty());
    }
    let is_chosen = |member: &&Package| {
        let is_it = |choice: &&str| {
            fits(member.name().unwrap_or_default(), choice)
                || fits(&member.folder, &join(&package.folder, choice))
        };
        chosen.is_empty() || chosen.iter().any(is_it)
    };
    let members = package.members(files);
    let calls =
        members.iter().filter(is_chosen).flat_map(|member| called_in(member, started, true));
    // nx also has targets that are not scripts.
    Some(calls.collect::<Vec<_>>()).filter(|calls| !calls.is_empty() || !started.has("nx"))
}

fn called_in(package: &Package, started: &Started, is_by_workspace: bool) -> Vec<Call> {
    let words = started.words[1..].iter().take_while(|word| *word != "--");
    let words = words.map(|word| word.rsplit('=').next().unwrap_or(word));
    // A lone `*` is a filter for packages.
    let scripts = words.filter(|word| *word != "*").flat_map(|word| {
        package.script_names().filter(move |name| !word.contains(' ') && fits(name, word))
    });
    let scripts = scripts.take(if started.has(LIST_RUNNERS) { usize::MAX } else { 1 });
    let passed_on = started.words.iter().skip_while(|word| *word != "--").skip(1);
    let passed_on: String = passed_on.map(|word| format!(" {}", text::shell_word(word))).collect();
    let bodies = scripts.flat_map(|name| {
        [("pre", ""), ("", &*passed_on), ("post", "")].map(|(prefix, more)| {
            Some(package.script(&format!("{prefix}{name}"))?.to_owned() + more)
        })
    });
    bodies.flatten().map(|body| call(&package.folder, &body, is_by_workspace)).collect()
}

fn call(folder: &str, script: &str, is_by_workspace: bool) -> Call {
    Call { stack: stacks::named("js"), is_by_workspace, ..Call::new(folder, script) }
}
