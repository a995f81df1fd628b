//! Finds out whether git is amending. A hook's arguments do not say, but git's command line does.

use std::path::Path;

use crate::util::process;

/// How many shells and hook managers may stand between git and this process.
const DEEPEST_NESTING: usize = 6;

const GLOBALS_WITH_VALUE: &[&str] = &[
    "-C",
    "-c",
    "--git-dir",
    "--work-tree",
    "--namespace",
    "--config-env",
    "--attr-source",
    "--super-prefix",
];
const LONG_WITH_VALUE: &[&str] = &[
    "message",
    "file",
    "reuse-message",
    "reedit-message",
    "fixup",
    "squash",
    "author",
    "date",
    "template",
    "cleanup",
    "trailer",
    "pathspec-from-file",
    "unified",
    "inter-hunk-context",
];
const SHORT_WITH_VALUE: &str = "mFCctU";
/// These take the rest of their word as a value, and never the next word.
const SHORT_WITH_OPTIONAL_VALUE: &str = "uS";

/// Whether the git that started this hook is amending. `None` if its command line cannot be read.
pub fn is_amend() -> Option<bool> {
    let is_git = |words: &Vec<String>| {
        words.first().is_some_and(|program| Path::new(program).file_stem() == Some("git".as_ref()))
    };
    let words = process::ancestor_command_lines().take(DEEPEST_NESTING).find(is_git)?;
    Some(amends(words.iter().skip(1).map(String::as_str)))
}

/// Whether `words`, the arguments after `git`, are a `commit --amend`.
pub fn amends<'a>(mut words: impl Iterator<Item = &'a str>) -> bool {
    loop {
        match words.next() {
            Some("commit") => break,
            Some(option) if GLOBALS_WITH_VALUE.contains(&option) => drop(words.next()),
            Some(option) if option.starts_with('-') => {}
            _ => return false,
        }
    }
    let mut amends = false;
    while let Some(word) = words.next().filter(|word| !matches!(*word, "--" | "--end-of-options")) {
        // git accepts any unambiguous prefix of a long option.
        let abbreviates = |name: &str, option: &str| !name.is_empty() && option.starts_with(name);
        let takes_next = if let Some(name) = word.strip_prefix("--") {
            let positive = name.strip_prefix("no-").unwrap_or(name);
            if positive.len() >= 2 && abbreviates(positive, "amend") {
                amends = positive == name;
            }
            LONG_WITH_VALUE.iter().any(|option| abbreviates(name, option))
        } else if let Some(letters) = word.strip_prefix('-') {
            let valued = letters.find(|letter| {
                SHORT_WITH_VALUE.contains(letter) || SHORT_WITH_OPTIONAL_VALUE.contains(letter)
            });
            valued.is_some_and(|at| {
                at + 1 == letters.len() && SHORT_WITH_VALUE.contains(&letters[at..])
            })
        } else {
            false
        };
        if takes_next {
            words.next();
        }
    }
    amends
}

#[cfg(test)]
mod tests {
    use super::amends;

    #[test]
    fn an_amend_is_told_from_a_message_that_says_so() {
        for line in [
            "commit --amend",
            "-C commit commit -am x --am",
            "commit -mx --amend",
            "commit -S --amend",
            "commit --message=x --amend",
        ] {
            assert!(amends(line.split(' ')), "{line}");
        }
        for line in [
            "commit -m --amend",
            "commit -am --amend",
            "commit --mess --amend",
            "commit -- --amend",
            "commit --amend --no-am",
            "commit -C HEAD",
            "merge --amend",
            "commit --all",
        ] {
            assert!(!amends(line.split(' ')), "{line}");
        }
    }
}
