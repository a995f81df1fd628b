//! Input that is too large, too deep, endless, or somewhere else.

use crate::test_repo::{NO_HOOKS, TestRepo, assert_mentions};

/// 256 MiB of data, which is less than the largest files here.
const CAP: &str = "ulimit -d 262144;";
const HUGE: &str = "300000000";

#[track_caller]
fn assert_short(text: &str) {
    assert!(text.chars().count() <= 8_000, "{} characters", text.chars().count());
    assert!(!text.contains('\x1b'));
}

/// Makes `file` too much by `enlarge`, and has it refused in the working tree, staged and committed.
fn refused_by_name(file: &str, enlarge: &str, limit: &str) {
    let names_it = |said: &str| {
        assert_mentions(said, &[file, limit]);
        assert_short(said);
    };
    let repo = TestRepo::new();
    repo.sh(&format!("{enlarge} >{file}"));
    if file == "prd.json" {
        names_it(&repo.exits(2, &format!("{CAP} ralph-git story done US-001")).stderr);
    }
    names_it(&repo.exits(2, &format!("{CAP} ralph-git doctor")).all());
    names_it(&repo.refused(&format!("git add -A && {CAP} git commit -m Grow")));
    repo.commit_with(NO_HOOKS, "Grow");
    let said = repo.try_sh(&format!("{CAP} ralph-git status; ralph-git doctor")).all();
    names_it(&said);
    assert_eq!(repo.verdict(), "halt");
    repo.sh(&format!("git checkout -q start {file} && {CAP} git commit -qm Shrink"));
}

#[test]
fn a_plan_over_16_mib() {
    refused_by_name("prd.json", "head -c 16777217 /dev/zero", "16 MiB");
}

#[test]
fn a_plan_over_64_levels() {
    refused_by_name("prd.json", "head -c 1000000 /dev/zero | tr '\\0' '['", "64 levels");
}

#[test]
fn a_configuration_over_1_mib() {
    refused_by_name("ralph-git.toml", "head -c 1048577 /dev/zero | tr '\\0' '#'", "1 MiB");
}

#[test]
#[ignore = "writes files of 300 MB; scripts/faults runs it"]
fn huge_files_are_never_read() {
    refused_by_name("prd.json", &format!("head -c {HUGE} /dev/zero"), "16 MiB");
    refused_by_name("ralph-git.toml", &format!("head -c {HUGE} /dev/zero"), "1 MiB");
    log_is_left_alone(HUGE);
}

#[test]
fn a_log_over_64_mib_is_left_alone() {
    log_is_left_alone("67108865");
}

fn log_is_left_alone(size: &str) {
    let repo = TestRepo::new();
    repo.sh(&format!("yes 'one more line' | head -c {size} >progress.txt"));
    let said = repo.exits(2, &format!("{CAP} ralph-git note hello")).stderr;
    assert_mentions(&said, &["progress.txt", "64 MiB"]);
    repo.sh(&format!("{CAP} ralph-git resume --sync"));
    // An old file is one that git need not read again.
    repo.sh("touch -t 200001010000 progress.txt");
    repo.commit("Grow the log");
    repo.implement(1);
    repo.flip(1);
    repo.sh(&format!("git add -A && {CAP} git commit -qm 'feat: US-001'"));
    repo.assert_stamped();
    for command in ["resume --sync", "audit", "revert --story US-001", "undo"] {
        repo.sh(&format!("{CAP} ralph-git {command}"));
    }
    assert_eq!(repo.out("wc -c <progress.txt"), size);
    repo.assert_clean();
}

#[test]
fn a_gate_that_floods_its_output_stays_bounded() {
    for flood in ["yes 'error: again'", "cat /dev/zero"] {
        let repo = TestRepo::new();
        repo.write(
            "../gate.sh",
            &format!("{flood} | head -c 40000000; echo; echo 'the last word'; exit 1"),
        );
        repo.implement(1);
        let said = repo.refused("git add -A && ulimit -d 32768 && git commit -m Flood");
        assert_mentions(&said, &["the last word"]);
        assert_short(&said);
    }
}

#[test]
fn hostile_text_leaves_a_refusal_and_a_briefing_short() {
    let repo = TestRepo::uncommitted();
    let noise = "\x1b[2J long é\n".repeat(3_000);
    let mut plan = crate::test_repo::plan(&[noise.as_str(); 12]);
    plan["userStories"][0]["id"] = "X".repeat(9_000).into();
    plan["userStories"][0]["check"] = format!("false {}", "y".repeat(20_000)).into();
    repo.write_plan(&plan);
    repo.append("progress.txt", &format!("## Codebase Patterns\n- {noise}\n## Today\n{noise}"));
    let repo = repo.start("protect = ['src/deep/**']");
    let folder = vec!["d".repeat(200); 4].join("/");
    (0..40)
        .for_each(|n| repo.write(&format!("src/{folder}/\x1b[2J{n}"), &format!("BROKEN {noise}")));
    let attempt = || {
        assert_short(&repo.refused("git add -A && RALPH_CONTEXT=a git commit -m 'feat: US-002'"));
        assert_short(&repo.try_sh("ralph-git resume").stdout);
        assert_short(&repo.try_sh("ralph-git sync").stderr);
        assert_short(&repo.try_sh("ralph-git check").all());
    };
    attempt();
    repo.sh(&format!("mv src/{} src/deep", "d".repeat(200)));
    (1..=12).for_each(|n| repo.flip(n));
    attempt();
    repo.sh("rm -r src/deep && git checkout -q start prd.json");
    repo.flip(1);
    attempt();
}

#[test]
fn a_pipe_or_a_device_is_never_read() {
    for file in ["prd.json", "progress.txt", "ralph-git.toml"] {
        for make in ["mkfifo", "ln -s /dev/zero"] {
            let repo = TestRepo::new();
            repo.sh(&format!("rm {file} && {make} {file}"));
            for command in
                ["status", "resume --sync", "doctor", "install", "note hello", "story done US-001"]
            {
                let output = repo.try_sh(&format!("{CAP} ralph-git {command}"));
                assert!(
                    matches!(output.code, Some(0..=2)),
                    "{make} {file}, {command}: {}",
                    output.all()
                );
            }
            repo.implement(1);
            repo.sh(&format!("git add src && {CAP} git commit -qm 'feat: US-001'"));
            repo.assert_stamped();
        }
    }
}

#[test]
fn nothing_is_read_or_written_through_a_link_that_leads_outside() {
    let links = [
        "rm loop/progress.txt && ln -s ../../outside/progress.txt loop",
        "rm -r loop && ln -s ../outside loop",
    ];
    for link in links {
        let repo = TestRepo::uncommitted();
        repo.sh("mkdir loop && mv progress.txt loop");
        let repo = repo.start("progress = 'loop/progress.txt'");
        repo.write("../outside/progress.txt", "# Progress\n## Today\nprivate\n");
        repo.sh(link);
        assert_mentions(
            &repo.exits(2, "ralph-git note hello").stderr,
            &["outside the working tree"],
        );
        repo.implement(1);
        repo.flip(1);
        repo.sh("git add src prd.json && git commit -qm 'feat: US-001'");
        let said =
            repo.sh("ralph-git resume --sync && ralph-git revert --story US-001 && git log -p");
        assert!(!said.all().contains("private"));
        repo.try_sh("ralph-git undo; ralph-git archive");
        assert_eq!(repo.read("../outside/progress.txt"), "# Progress\n## Today\nprivate\n");
    }
}
