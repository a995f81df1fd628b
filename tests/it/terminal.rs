//! Use from a shell: colour, pipes, completions and man pages.

use crate::test_repo::{TestRepo, assert_mentions};

const ESCAPE: char = '\x1b';

#[test]
fn a_pipe_gets_no_colour_unless_it_is_forced() {
    let repo = TestRepo::new();
    repo.finish(1);
    for command in ["status", "log", "audit", "--help", "story done US-999", "no-such-command"] {
        let said = |variables: &str| repo.try_sh(&format!("{variables} ralph-git {command}")).all();
        assert!(said("CLICOLOR_FORCE=1").contains(ESCAPE), "{command}");
        assert!(!said("TERM=xterm-256color").contains(ESCAPE), "{command}");
        assert!(!said("CLICOLOR_FORCE=1 NO_COLOR=1").contains(ESCAPE), "{command}");
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let repo = TestRepo::new();
    for command in ["status", "log --json", "resume", "--help", "completions zsh", "prompt build"] {
        // The writer starts only once the reader has closed its end.
        let output = repo.sh(&format!(
            "rm -f ../closed && mkfifo ../closed
             {{ cat ../closed; ralph-git {command}; echo \"exit $?\" >&2; }} | {{ exec <&-; : >../closed; }}"
        ));
        assert_eq!(output.stderr, "exit 0\n", "{command}");
    }
}

#[test]
fn completions_offer_the_commands_that_people_use() {
    let repo = TestRepo::empty_folder();
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = repo.out(&format!("ralph-git completions {shell}"));
        assert_mentions(&script, &["resume", "replay"]);
        assert!(!script.contains("claude-hook") && !script.contains("merge-driver"), "{shell}");
    }
}

#[test]
fn bash_has_a_case_for_every_command_that_it_recognises() {
    let script = TestRepo::empty_folder().out("ralph-git completions bash");
    let names: Vec<_> =
        script.lines().filter_map(|line| line.trim().strip_prefix("cmd=")).collect();
    assert!(names.len() > 20);
    for name in names {
        assert!(script.contains(&format!("{})", name.trim_matches('"'))), "{name}");
    }
}

#[test]
fn git_finds_the_man_page() {
    let repo = TestRepo::empty_folder();
    repo.sh("ralph-git man ../man");
    assert_mentions(&repo.read("../man/man1/ralph-git-story-done.1"), &[".TH", r"\-\-message"]);
    // A viewer of our own, so that the test needs no man.
    let page = repo.out(
        r#"git -c man.viewer=plain -c 'man.plain.cmd=show() { cat "$HOME/man/man1/$1.1"; }; show' ralph --help"#,
    );
    assert_mentions(&page, &[".SH SUBCOMMANDS", r"ralph\-git\-resume(1)"]);
}

#[test]
fn every_prompt_is_printed_outside_a_repository() {
    let repo = TestRepo::empty_folder();
    for kind in ["spec", "plan", "build", "coverage", "lint", "duplication", "entropy"] {
        assert!(repo.out(&format!("ralph-git prompt {kind}")).starts_with("# "), "{kind}");
    }
    assert_mentions(&repo.exits(2, "ralph-git prompt biuld").stderr, &["build"]);
}
