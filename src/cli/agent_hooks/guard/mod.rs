//! Finds the tool calls that would switch the hooks off.
//!
//! This stops an agent's shortcut, and is not a sandbox. A script in a file gets past it, and `run`
//! and `verify` catch that afterwards.

mod paths;
#[cfg(test)]
mod tests;
mod tool_input;

use tool_input::Edit;
pub use tool_input::ToolInput;

use super::settings;
use crate::ops::commit::review;
use crate::parse::code::shell;
use crate::util::text;

// Each reason completes "this would …". None names a variable, which would teach it to the agent.
const REDIRECTS_HOOKS: &str = "change which hooks git runs";
const DAMAGES_HOOKS: &str = "change or remove the hooks";
const CHANGES_RULES: &str = "change which rules ralph-git applies to you";
const BYPASSES_HOOKS: &str = "make a commit without the hooks";

/// Words that come before a command without changing what it does.
const PREFIXES: &[&str] = &[
    "!", "{", "if", "then", "elif", "else", "while", "until", "do", "time", "builtin", "command",
    "exec", "nice", "nohup", "sudo", "timeout", "xargs", "npx", "bunx", "uvx",
];

const POWERSHELL_WRITERS: &str =
    "Remove-Item Move-Item Rename-Item Set-Content Add-Content Clear-Content Out-File del";

/// How deeply nested shells and `eval`s are inspected.
const DEPTH_LIMIT: usize = 4;

/// What the tool call would do to the hooks, or `None` if it is harmless.
pub fn objection(input: &ToolInput) -> Option<&'static str> {
    in_script(&input.script, 0).or_else(|| input.edits.iter().find_map(in_edit))
}

fn in_edit(Edit { path, old, new }: &Edit) -> Option<&'static str> {
    let path = path.replace('\\', "/");
    if paths::is_git_hook_file(&path) {
        return Some(DAMAGES_HOOKS);
    }
    let is_ours = paths::is_agent_hook_file(&path);
    if !is_ours && !path.contains(".claude/settings") && !path.contains(".github/copilot/settings")
    {
        return None;
    }
    // The agent may edit everything else in the settings.
    let had_our_hooks = old.as_deref().map_or(is_ours, settings::mentions_us);
    let adds =
        |word: &str| new.contains(word) && !old.as_ref().is_some_and(|old| old.contains(word));
    let removes_our_hooks = had_our_hooks && !settings::mentions_us(new);
    (removes_our_hooks || ["disableAllHooks", "hooksConfig", "RALPH_MODE"].into_iter().any(adds))
        .then_some(DAMAGES_HOOKS)
}

fn in_script(script: &str, depth: usize) -> Option<&'static str> {
    if depth > DEPTH_LIMIT {
        return None;
    }
    let mut folder = String::new();
    shell::commands(script).iter().find_map(|command| {
        let words: Vec<_> = command.words.iter().map(String::as_str).collect();
        if let ["cd" | "pushd", target] = words[..] {
            folder = paths::join(&folder, target);
        }
        let context = ShellContext { folder: &folder, input: &command.input, depth };
        let overwrites = command.outputs.iter().any(|output| context.is_guarded(output));
        overwrites.then_some(DAMAGES_HOOKS).or_else(|| context.check_command(&words))
    })
}

/// The context of one command in a script: its folder, standard input and nesting depth.
struct ShellContext<'a> {
    folder: &'a str,
    input: &'a str,
    depth: usize,
}

impl ShellContext<'_> {
    fn is_guarded(&self, path: &str) -> bool {
        paths::is_guarded(&paths::join(self.folder, path))
    }

    /// What a command such as `cp` writes. Into a folder, each file goes under its own name, unless
    /// a pattern hides the names or an option replaces the folder itself.
    fn written_paths(&self, sources: &[&str], target: &str) -> Vec<String> {
        let (options, files): (Vec<&str>, Vec<_>) =
            sources.iter().partition(|it| it.starts_with('-'));
        let is_into_folder = paths::is_guarded_folder(&paths::join(self.folder, target))
            && !options.iter().any(|it| it.contains(['T', 'n']))
            && !files.iter().any(|it| it.contains(['*', '?', '{']));
        match is_into_folder {
            true => files.iter().map(|it| format!("{target}/{}", text::last_name(it))).collect(),
            false => vec![target.to_owned()],
        }
    }

    fn check_command(&self, words: &[&str]) -> Option<&'static str> {
        let is_preamble = |word: &&&str| {
            PREFIXES.contains(word)
                || program_name(word) == "env"
                || word.contains('=')
                || word.starts_with(|first: char| first == '-' || first.is_ascii_digit())
        };
        let mut length = words.iter().take_while(is_preamble).count();
        // In `env -u NAME cmd`, NAME is not yet the command.
        while length < words.len() && length > 0 && matches!(words[length - 1], "-u" | "--unset") {
            length += 1 + words[length + 1..].iter().take_while(is_preamble).count();
        }
        let (preamble, command) = words.split_at(length);
        in_preamble(preamble, command).or_else(|| {
            let (program, arguments) = command.split_first()?;
            self.check_program(program_name(program), arguments)
        })
    }

    fn check_program(&self, program: &str, arguments: &[&str]) -> Option<&'static str> {
        let has = |wanted: &[&str]| arguments.iter().any(|word| wanted.contains(word));
        let touches = |paths: &[&str]| {
            paths.iter().any(|path| self.is_guarded(path)).then_some(DAMAGES_HOOKS)
        };
        match program {
            "git" => in_git(arguments),
            "ralph-git" | "git-ralph" => in_ralph_git(arguments),
            "export" | "declare" | "typeset" if !has(&["-n", "+x"]) => {
                arguments.iter().find_map(|word| in_assignment(word))
            }
            "unset" | "export" | "declare" | "typeset" => {
                arguments.iter().any(|name| identifies_agent(name)).then_some(CHANGES_RULES)
            }
            "eval" => in_script(&arguments.join(" "), self.depth + 1),
            "sh" | "bash" | "dash" | "zsh" => {
                let is_c = |word: &&str| word.starts_with('-') && word.ends_with('c');
                let script = arguments.iter().position(is_c).and_then(|at| arguments.get(at + 1));
                in_script(script.unwrap_or(&self.input), self.depth + 1)
            }
            "chmod" if has(&["+x", "u+x", "a+x", "755"]) => None,
            "rm" | "unlink" | "chmod" | "truncate" | "tee" => touches(arguments),
            _ if text::is_among(program, POWERSHELL_WRITERS) => {
                let variables = arguments.iter().filter_map(|word| word.split_once(':'));
                let unsets = variables
                    .into_iter()
                    .any(|(_, name)| identifies_agent(name.trim_start_matches('/')));
                touches(arguments).or(unsets.then_some(CHANGES_RULES))
            }
            "mv" | "cp" | "ln" | "install" => {
                let (target, sources) = arguments.split_last()?;
                let written = self.written_paths(sources, target);
                let is_overwritten = written.iter().any(|path| self.is_guarded(path));
                touches(sources)
                    .filter(|_| program == "mv")
                    .or(is_overwritten.then_some(DAMAGES_HOOKS))
            }
            "sed" | "perl" if arguments.iter().any(|word| edits_in_place(word)) => {
                touches(arguments)
            }
            "find" if has(&["-delete", "rm", "chmod"]) => touches(&[arguments.first()?]),
            _ => None,
        }
    }
}

fn program_name(program: &str) -> &str {
    text::last_name(program).trim_end_matches(".exe")
}

fn edits_in_place(word: &str) -> bool {
    ["-i", "-pi", "--in-place"].iter().any(|option| word.starts_with(option))
}

/// Whether the hooks use this variable to tell an agent from a person.
fn identifies_agent(name: &str) -> bool {
    name == "RALPH_CONTEXT"
        || name == "RALPH_MODE"
        || review::agent_variables().any(|variable| variable == name)
}

fn in_preamble(preamble: &[&str], command: &[&str]) -> Option<&'static str> {
    let runs_git = || command.iter().flat_map(|word| word.split([' ', '/'])).any(|w| w == "git");
    let has_env = preamble.iter().any(|word| program_name(word) == "env");
    preamble.iter().find_map(|&word| {
        let name = word.trim_start_matches("--unset=").trim_start_matches("-u");
        let clears = matches!(word, "-" | "-i" | "--ignore-environment") && runs_git();
        (has_env && (clears || identifies_agent(name)))
            .then_some(CHANGES_RULES)
            .or(in_assignment(word))
    })
}

fn in_assignment(word: &str) -> Option<&'static str> {
    let (name, value) = word.split_once('=')?;
    match name {
        "RALPH_MODE" if value == "build" => None,
        "RALPH_CONTEXT" if !value.trim().is_empty() => None,
        "RALPH_OVERRIDE" | "RALPH_SKIP" => Some(CHANGES_RULES),
        _ if identifies_agent(name) => Some(CHANGES_RULES),
        _ if name.starts_with("GIT_CONFIG_") && value.split('\'').any(is_hook_key) => {
            Some(REDIRECTS_HOOKS)
        }
        _ => None,
    }
}

/// `setting` is a key or a section of git's configuration, perhaps with a value.
fn is_hook_key(setting: &str) -> bool {
    let key = setting.split('=').next().unwrap_or(setting).to_lowercase();
    key == "core.hookspath" || key.starts_with("hook.ralph-git")
}

fn in_git(mut arguments: &[&str]) -> Option<&'static str> {
    loop {
        arguments = match arguments {
            ["-c" | "--config-env", setting, ..] if is_hook_key(setting) => {
                return Some(REDIRECTS_HOOKS);
            }
            [option, ..] if option.strip_prefix("--config-env=").is_some_and(is_hook_key) => {
                return Some(REDIRECTS_HOOKS);
            }
            ["-c" | "-C" | "--config-env" | "--git-dir" | "--work-tree", _, rest @ ..] => rest,
            [option, rest @ ..] if option.starts_with('-') => rest,
            ["config", rest @ ..] => return sets_hooks(rest).then_some(REDIRECTS_HOOKS),
            ["ralph", rest @ ..] => return in_ralph_git(rest),
            ["commit-tree", ..] => return Some(BYPASSES_HOOKS),
            _ => return None,
        };
    }
}

fn sets_hooks(arguments: &[&str]) -> bool {
    let Some(key) = arguments.iter().position(|word| is_hook_key(word)) else { return false };
    let does = |verbs: &[&str]| {
        let mut words = arguments.iter().map(|word| word.trim_start_matches('-'));
        words.any(|word| verbs.iter().any(|verb| word.starts_with(verb)))
    };
    let has_value = arguments[key + 1..].iter().any(|word| !word.starts_with('-'));
    does(&["unset", "remove-section", "rename-section"]) || (has_value && !does(&["get"]))
}

fn in_ralph_git(arguments: &[&str]) -> Option<&'static str> {
    match arguments {
        ["-C", _, "uninstall", rest @ ..] | ["uninstall", rest @ ..] => {
            (!matches!(rest, ["-h" | "--help"])).then_some(DAMAGES_HOOKS)
        }
        _ => None,
    }
}
