//! Groups the commands by when they are used. clap can only list them under one heading.

use clap::Command;

/// The headings in order, with the names of their commands.
const GROUPS: &[(&str, &[&str])] = &[
    ("Every day", &["prove", "run", "review", "status", "audit", "log", "story", "note", "stop"]),
    ("Setting up", &["install", "doctor", "prompt", "demo", "uninstall"]),
    ("Inside a loop", &["resume", "check", "sync"]),
    ("When something went wrong", &["revert", "undo", "bisect", "journal"]),
    ("Finishing a branch", &["verify", "archive"]),
    ("Shells and editors", &["completions", "man", "schema"]),
];

/// The heading for a command that `GROUPS` does not name, so that none is ever left out.
const OTHER: &str = "Other";

/// The visible subcommands of `top`, under their headings.
pub fn groups(top: &Command) -> Vec<(&'static str, Vec<&Command>)> {
    let visible = || top.get_subcommands().filter(|command| !command.is_hide_set());
    let group = |heading| {
        let commands = visible().filter(|command| heading_of(command) == heading);
        (heading, commands.collect::<Vec<_>>())
    };
    let headings = GROUPS.iter().map(|&(heading, _)| heading).chain([OTHER]);
    headings.map(group).filter(|(_, commands)| !commands.is_empty()).collect()
}

fn heading_of(command: &Command) -> &'static str {
    let group = GROUPS.iter().find(|(_, names)| names.contains(&command.get_name()));
    group.map_or(OTHER, |&(heading, _)| heading)
}

/// Makes the help of `top` list its subcommands in groups.
pub fn with_groups(top: Command) -> Command {
    let (header, literal) = (top.get_styles().get_header(), top.get_styles().get_literal());
    let groups = groups(&top);
    let commands = groups.iter().flat_map(|(_, commands)| commands);
    let width = commands.map(|command| command.get_name().len()).max().unwrap_or(0);

    let mut template = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (heading, commands) in groups {
        template += &format!("\n{header}{heading}:{header:#}\n");
        for command in commands {
            let name = command.get_name();
            let about = command.get_about().map(ToString::to_string).unwrap_or_default();
            template += &format!("  {literal}{name:width$}{literal:#}  {about}\n");
        }
    }
    template += &format!("\n{header}Options:{header:#}\n{{options}}{{after-help}}");
    top.help_template(template).after_help("For more about a command: ralph-git help <COMMAND>")
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::commands::Arguments;

    #[test]
    fn the_groups_name_every_visible_command_once_and_in_order() {
        let top = Arguments::command();
        let visible = top.get_subcommands().filter(|command| !command.is_hide_set());
        let grouped = GROUPS.iter().flat_map(|(_, names)| names.iter().copied());
        assert_eq!(grouped.collect::<Vec<_>>(), visible.map(Command::get_name).collect::<Vec<_>>());
    }

    #[test]
    fn a_command_in_no_group_is_still_listed() {
        let top = Arguments::command().subcommand(Command::new("novel").about("Do a new thing"));
        let help = with_groups(top).render_help().to_string();
        assert!(help.contains("Other:\n  novel        Do a new thing\n"), "{help}");
        assert!(!help.contains("merge-driver"), "{help}");
    }

    /// clap does not wrap the lines of a template.
    #[test]
    fn the_help_fits_eighty_columns() {
        let help = with_groups(Arguments::command()).render_help().to_string();
        assert!(help.lines().all(|line| line.chars().count() <= 80), "{help}");
    }
}
