//! The commands as the man pages and completions see them. The tests here generate the command
//! reference and the schema in `docs/`.

use clap::{Command, CommandFactory};

/// The command line without its hidden commands, which the completion scripts would otherwise list.
pub fn commands() -> Command {
    let all = super::Arguments::command();
    Command::new("ralph-git")
        .version(env!("CARGO_PKG_VERSION"))
        .about(all.get_about().cloned().unwrap_or_default())
        .subcommand_required(true)
        .args(all.get_arguments())
        .subcommands(all.get_subcommands().filter(|command| !command.is_hide_set()))
}

/// `command`, followed by its subcommands at every depth.
pub fn with_descendants(command: &Command) -> Vec<&Command> {
    [command].into_iter().chain(command.get_subcommands().flat_map(with_descendants)).collect()
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::{env, fs};

    use clap::Arg;
    use clap::builder::StyledStr;

    use super::*;
    use crate::cli::commands::help;
    use crate::parse::config::schema;

    const REGENERATE: &str = "UPDATE_DOCS=1 cargo test --lib is_current";

    #[track_caller]
    fn assert_current(file: &str, text: &str) {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
        if env::var_os("UPDATE_DOCS").is_some() {
            fs::write(&path, text).unwrap();
        }
        let stored = fs::read_to_string(&path).unwrap_or_default().replace("\r\n", "\n");
        assert!(stored == text, "{file} is out of date. To write it again: {REGENERATE}");
    }

    #[test]
    fn the_schema_is_current() {
        assert_current("docs/ralph-git.schema.json", &schema::text());
    }

    #[test]
    fn the_command_reference_is_current() {
        let mut top = commands().disable_help_subcommand(true);
        top.build();
        let mut page = format!(
            "# Commands\n\n<!-- Generated from src/cli. To write it again: {REGENERATE} -->\n\n\
             Every command takes `-C DIR` and `--help`, and works as `git ralph …` too.\n"
        );
        let groups = help::groups(&top);
        for (heading, commands) in &groups {
            page += &format!("\n| {heading} | |\n|---|---|\n");
            for command in commands {
                let (name, about) = (command.get_name(), cell(command.get_about()));
                page += &format!("| [`{name}`](#ralph-git-{name}) | {about} |\n");
            }
        }
        for (heading, commands) in groups {
            page += &format!("\n## {heading}\n");
            page.extend(commands.into_iter().flat_map(with_descendants).map(section));
        }
        assert_current("docs/commands.md", &page);
    }

    fn section(command: &Command) -> String {
        let usage = command.clone().render_usage().to_string();
        let mut section = format!(
            "\n### {}\n\n{}.\n\n```text\n{}\n```\n",
            command.get_bin_name().unwrap(),
            command
                .get_long_about()
                .or(command.get_about())
                .unwrap()
                .to_string()
                .replacen("\n\n", ". ", 1)
                .trim_end_matches('.'),
            usage.trim_start_matches("Usage: "),
        );
        let is_own =
            |arg: &&Arg| !arg.is_hide_set() && !["help", "dir"].contains(&arg.get_id().as_str());
        let rows: String = command.get_arguments().filter(is_own).map(row).collect();
        if !rows.is_empty() {
            section += &format!("\n| Argument | Meaning |\n|---|---|\n{rows}");
        }
        section
    }

    fn row(arg: &Arg) -> String {
        let short = arg.get_short().filter(|_| arg.get_long().is_some());
        let short = short.map(|short| format!("-{short}, ")).unwrap_or_default();
        let mut meaning = cell(arg.get_long_help().or(arg.get_help()));
        if arg.get_action().takes_values() {
            let choices = arg.get_possible_values();
            let choices: Vec<_> = choices.iter().map(|choice| choice.get_name()).collect();
            if !choices.is_empty() {
                meaning += &format!(". One of `{}`", choices.join("`, `"));
            }
            if let Some(default) = arg.get_default_values().first() {
                meaning += &format!(". Default: `{}`", default.display());
            }
        }
        for alias in arg.get_visible_aliases().unwrap_or_default() {
            meaning += &format!(". Also written `--{alias}`");
        }
        format!("| `{short}{}` | {meaning} |\n", arg.to_string().replace('|', "\\|"))
    }

    fn cell(text: Option<&StyledStr>) -> String {
        let text = text.map(StyledStr::to_string).unwrap_or_default();
        text.trim_end_matches('.').replace("\n\n", ". ").replace('|', "\\|")
    }
}
