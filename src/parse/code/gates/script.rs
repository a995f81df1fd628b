//! Reads the scripts out of `package.json`, a Makefile, a shell script or a CI workflow.

use serde_json::Value;

use super::Format;
use super::command::{self, Command, Job};
use crate::parse::code::path::Parts;

/// A package script, a make target, or a whole shell script or workflow.
pub struct Script<'a> {
    pub name: &'a str,
    pub commands: Vec<Command<'a>>,
}

impl<'a> Script<'a> {
    pub fn commands_for(&self, job: Job) -> impl Iterator<Item = &Command<'a>> {
        self.commands.iter().filter(move |it| it.job == Some(job))
    }

    /// The commands that do something, unlike `echo` or `true`.
    pub fn real_commands(&self) -> impl Iterator<Item = &Command<'a>> {
        self.commands.iter().filter(|it| !it.does_nothing())
    }

    pub fn has(&self, wanted: &Command) -> bool {
        let mut commands = self.commands.iter();
        commands.any(|it| it.program == wanted.program && it.arguments == wanted.arguments)
    }
}

/// The scripts in `text`. For a `package.json`, `package` is the parsed text.
pub fn read<'a>(
    format: Format,
    file: Parts<'a>,
    text: &'a str,
    package: &'a Value,
) -> Vec<Script<'a>> {
    let whole = |commands| vec![Script { name: file.stem, commands }];
    match format {
        Format::Package => package_scripts(text, package),
        Format::Make => targets(text),
        Format::Shell => {
            // Nothing runs after an unindented `exit 0`.
            let end = whole_lines(text).position(|line| line.trim_end() == "exit 0");
            let lines = whole_lines(text).take(end.map_or(usize::MAX, |end| end + 1));
            whole(lines.flat_map(|line| command::parse(line, line)).collect())
        }
        Format::Workflow => whole(workflow_commands(text)),
        Format::Braces | Format::Sections | Format::Yaml => Vec::new(),
    }
}

/// The lines of `text`, each with those that a backslash joins to it.
fn whole_lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut ends = text.match_indices('\n').map(|(at, _)| at + 1);
        let end = ends.find(|&end| !text[..end - 1].trim_end_matches('\r').ends_with('\\'));
        let line;
        (line, text) = text.split_at(end.unwrap_or(text.len()));
        (!line.is_empty()).then(|| line.trim_end_matches(['\r', '\n']))
    })
}

fn package_scripts<'a>(text: &'a str, package: &'a Value) -> Vec<Script<'a>> {
    let section = text.find("\"scripts\"").map_or(text, |at| &text[at..]);
    let script = |(name, body): (&'a String, &'a Value)| {
        let (body, key) = (body.as_str()?, format!("\"{name}\""));
        let line = section.lines().find(|line| line.trim_start().starts_with(&key));
        Some(Script { name, commands: command::parse(body, line.unwrap_or(body)) })
    };
    package["scripts"].as_object().into_iter().flatten().filter_map(script).collect()
}

fn targets(text: &str) -> Vec<Script<'_>> {
    let mut scripts: Vec<Script> = Vec::new();
    for line in whole_lines(text).filter(|line| !line.starts_with('#')) {
        if line.starts_with(['\t', ' ']) {
            let recipe = line.trim_start_matches(['\t', ' ', '@', '+']);
            let mut commands = command::parse(recipe.trim_start_matches(['-', '@']), line);
            let ignores_errors = recipe.starts_with('-') && !recipe.starts_with("--");
            commands.iter_mut().for_each(|it| it.may_fail |= ignores_errors);
            scripts.last_mut().into_iter().for_each(|it| it.commands.append(&mut commands));
        } else if let Some((name, rest)) = line.split_once(':').filter(|_| !line.contains('=')) {
            let prerequisites = rest.split_whitespace().take_while(|word| !word.starts_with('#'));
            let run = |program| Command {
                line,
                program,
                arguments: Vec::new(),
                job: Job::of_name(program),
                may_fail: false,
            };
            scripts.push(Script { name: name.trim(), commands: prerequisites.map(run).collect() });
        }
    }
    scripts
}

/// The commands of a CI file. `may_fail` is set in a step or job that may fail or never runs.
fn workflow_commands(text: &str) -> Vec<Command<'_>> {
    let indent_of = |line: &'_ str| line.len() - line.trim_start_matches([' ', '-']).len();
    let is_blank = |line: &&str| matches!(line.trim_start().chars().next(), None | Some('#'));
    let lines: Vec<&str> = whole_lines(text).filter(|line| !is_blank(line)).collect();
    // For each line, the setting that lets its step or job fail.
    let mut excuses: Vec<Option<&str>> = vec![None; lines.len()];
    for (index, line) in lines.iter().enumerate() {
        let column = indent_of(line);
        let setting = line[column..].split(" #").next().unwrap_or_default();
        let setting = setting.to_lowercase().replace([' ', '$', '{', '}', '"', '\''], "");
        if matches!(&*setting, "continue-on-error:true" | "allow_failure:true" | "if:false") {
            let is_outside = |line: &&str| line.len() - line.trim_start().len() < column;
            let start = lines[..=index].iter().rposition(is_outside).unwrap_or(0);
            let length = lines[index + 1..].iter().take_while(|it| !is_outside(it)).count();
            excuses[start..=index + length].fill(Some(line));
        }
    }
    let mut commands = Vec::new();
    for (line, excuse) in lines.into_iter().zip(excuses) {
        let value = &line[indent_of(line)..];
        let script = match value.split_once(':') {
            Some(("run" | "script" | "command" | "uses", script)) => script.trim(),
            Some((key, _)) if !key.contains(' ') => continue,
            _ => value,
        };
        for mut command in command::parse(script, excuse.unwrap_or(line)) {
            command.may_fail |= excuse.is_some();
            commands.push(command);
        }
    }
    commands
}
