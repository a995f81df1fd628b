//! Text from a gate, a plan or an agent never becomes a command to a CI service.

use crate::test_repo::{NO_HOOKS, TestRepo, assert_mentions};

const COMMANDS: &str = "::error::forged\n  ::stop-commands::x\nsee ##[error]forged\n\
                        ##vso[task.complete]\n##teamcity[buildStatus]\n";

fn commands_in(text: &str) -> Vec<&str> {
    let is_command = |line: &&str| {
        line.trim_start().starts_with("::")
            || ["##[", "##vso[", "##teamcity["].iter().any(|marker| line.contains(marker))
    };
    text.lines().filter(is_command).collect()
}

/// A repository whose gate fails at the tip and prints commands, as do its plan and its log.
fn full_of_commands() -> TestRepo {
    let repo = TestRepo::new();
    repo.write("../commands", COMMANDS);
    repo.write("../gate.sh", "cat \"$HOME/commands\"; exit 1");
    repo.set(1, "title", "##[error]forged");
    repo.set(1, "description", COMMANDS);
    repo.append("progress.txt", COMMANDS);
    repo.implement(1);
    repo.commit_with(NO_HOOKS, "::error::forged ##[error]");
    repo
}

#[test]
fn no_output_holds_a_command() {
    let repo = full_of_commands();
    for command in [
        "ralph-git verify --replay",
        "ralph-git verify --replay --json",
        "ralph-git check",
        "ralph-git status",
        "ralph-git log",
        "ralph-git resume --sync",
        "ralph-git run --once --on-stop 'cat ../commands' -- cat ../commands",
        "echo more >>src/base.txt && git commit -am More",
    ] {
        let said = repo.try_sh(command).all();
        assert_mentions(&said, &["forged"]);
        assert_eq!(commands_in(&said), [""; 0], "{command}");
    }
    assert_eq!(repo.json("status")["stories"][0]["title"], "##[error]forged");
}

#[test]
fn the_only_annotations_are_ralph_gits_own() {
    let said = full_of_commands().exits(1, "ralph-git verify --replay --format github").all();
    assert_mentions(&said, &["::error title=ralph-git gate-failed::", "forged%0A"]);
    for line in commands_in(&said) {
        assert!(line.contains(" title=ralph-git ") && !line.contains("##["), "{line}");
    }
}

#[test]
fn findings_past_githubs_limit_are_counted_and_logged() {
    let repo = TestRepo::new();
    for n in 0..12 {
        repo.append("ralph-git.toml", &format!("[[gate]]\nname = 'g{n}'\nrun = 'true'\n"));
        repo.write("src/base.txt", &n.to_string());
        let forged = "Ralph-Gates: test=pass\nRalph-Tree: '$(git write-tree)'";
        repo.commit_with(NO_HOOKS, &format!("Step\n\n{forged}"));
    }
    let findings = repo.json("verify --base start")["findings"].as_array().unwrap().len();
    let log = repo.exits(1, "ralph-git verify --base start --format github").stdout;
    let count = |start| log.lines().filter(|line| line.starts_with(start)).count();
    assert!(count("::error") <= 10 && count("::warning") <= 10, "{log}");
    assert!(log.contains("more, in this step's log") && log.lines().count() > findings, "{log}");
}
