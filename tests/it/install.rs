//! What `install` finds, writes and says, and what `uninstall` leaves.

use insta::assert_snapshot;

use crate::test_repo::{TITLES, TestRepo, assert_mentions, plan};

const INSTALL: &str = r#"ralph-git install --gate 'test=sh "$HOME/gate.sh"'"#;

/// Runs the command that `install` ends with.
fn follow(repo: &TestRepo, said: &str) {
    repo.sh(said.lines().last().unwrap());
}

/// The configuration without its comments.
fn settings(repo: &TestRepo) -> String {
    repo.out("grep '^[^#]' \"$(git rev-parse --show-toplevel)/ralph-git.toml\" || true")
}

/// Puts a program on a PATH that `with_tools` adds.
pub fn tool(repo: &TestRepo, name: &str, script: &str) {
    repo.write(&format!("../bin/{name}"), &format!("#!/bin/sh\n{script}\n"));
    repo.sh("chmod +x ../bin/*");
}

pub fn with_tools(script: &str) -> String {
    format!("PATH=\"$HOME/bin:$PATH\"; {script}")
}

#[test]
fn one_command_and_the_one_it_prints_make_the_baseline() {
    let repo = TestRepo::unconfigured();
    let said = repo.out(INSTALL);
    assert_snapshot!(repo.normalize(&said).replace(", from git's configuration", ""), @r#"
    Config     ralph-git.toml, written
    Plan       prd.json, 3 stories
    Log        progress.txt
    Gate       test: sh "$HOME/gate.sh"
    Trying     1 gate, on a copy of your files
    Tried      test passes (<time>)
    Proof      required, but until a gate has `tests`, only a check can prove a story
    Hooks      all four run

    Next, commit the configuration:
      git add ralph-git.toml && git commit -m 'Gate commits with ralph-git'
    "#);
    assert_snapshot!(settings(&repo), @r#"
    plan = "prd.json"
    progress = "progress.txt"
    proof = "require"
    [[gate]]
    name = "test"
    run = 'sh "$HOME/gate.sh"'
    "#);
    assert_mentions(&repo.out("ralph-git status"), &["ralph-git.toml is not committed yet"]);
    follow(&repo, &said);
    repo.assert_stamped();
    repo.assert_clean();
    assert_eq!(repo.gate_runs(), 1, "the first run's cached pass serves the commit");
}

#[test]
fn a_project_with_no_commit_is_committed_whole() {
    let repo = TestRepo::uncommitted();
    follow(&repo, &repo.out("ralph-git install --gate test='test -f src/base.txt'"));
    repo.assert_stamped();
    repo.assert_clean();
    assert_mentions(&settings(&repo), &["prd.json", "progress.txt"]);
}

#[test]
fn a_first_commit_leaves_secrets_and_dependencies_out() {
    let mut repo = TestRepo::uncommitted();
    for path in [".env", "src/.env.local", "my site.pem", "node_modules/a/b.js", ".env.example"] {
        repo.write(path, "x\n");
    }
    repo.write(".gitignore", "dist");
    repo.dir.push("src");
    let said = repo.out("ralph-git install --gate test=true");
    assert_mentions(&said, &["every file that git does not ignore", ".env.local"]);
    follow(&repo, &said);
    repo.assert_clean();
    assert_eq!(
        repo.out("git -C .. ls-files | xargs"),
        ".env.example .gitignore prd.json progress.txt ralph-git.toml src/base.txt"
    );
}

#[test]
fn with_no_gate_it_says_so_loudly() {
    let repo = TestRepo::empty_folder();
    let said = repo.out("git init -q && ralph-git install");
    assert_mentions(&said, &["NO GATE", "Plan       none yet", "all four run"]);
    assert_eq!(settings(&repo), r#"proof = "require""#);

    repo.write("Makefile", "test:\n\ttrue\n");
    assert_mentions(&repo.out("ralph-git install"), &["add this to it", r#"run = "make test""#]);
}

#[test]
fn a_second_run_changes_and_runs_nothing() {
    let repo = TestRepo::new();
    let state =
        || repo.out("cat ralph-git.toml .git/config .git/info/attributes | sort; ls .git/hooks*");
    let before = state();
    let said = repo.out("ralph-git install --gate lint=false --gate test=true");
    assert_mentions(&said, &["left as it is", "`lint` was not written", "replace the gate"]);
    assert!(!said.contains("Next"), "{said}");
    assert_eq!((state(), repo.gate_runs()), (before, 0));
}

#[test]
fn a_red_gate_is_reported_with_ways_forward_that_work() {
    let repo = TestRepo::unconfigured();
    repo.write("src/old.txt", "BROKEN\n");
    repo.commit("Old fault");
    let in_loop = repo.out(&format!("RALPH_CONTEXT=a {INSTALL}; rm ralph-git.toml"));
    assert!(!in_loop.contains("RALPH_SKIP"), "{in_loop}");

    let said = repo.out(INSTALL);
    assert_mentions(&said, &["test fails", "off by one", "ralph-git check"]);
    follow(&repo, &said);
    assert_eq!(repo.trailer("Ralph-Gates"), "test=skip");
}

#[test]
fn the_suggested_ratchet_keeps_the_count_from_rising() {
    let repo = TestRepo::unconfigured();
    tool(&repo, "ruff", "echo \"Found $(cat src/* | grep -c SLOPPY) errors.\"; exit 1");
    repo.write("ruff.toml", "");
    repo.write("src/old.txt", "SLOPPY\nSLOPPY\n");
    repo.commit("Old faults");
    let said = repo.out(&with_tools("ralph-git install"));
    assert_mentions(&said, &["today's 2"]);
    repo.append("ralph-git.toml", said.lines().find(|line| line.contains("metric =")).unwrap());
    repo.commit_with(&with_tools("git"), "Hold the count");
    assert_eq!(repo.trailer("Ralph-Metric"), "lint=2");
    repo.append("src/old.txt", "SLOPPY\n");
    assert_mentions(&repo.refused(&with_tools("git commit -am Worse")), &["rose to 3"]);
}

#[test]
fn a_project_in_a_subfolder_is_gated_from_the_top() {
    for start in ["", "my app", "my app/src"] {
        let mut repo = TestRepo::empty_folder();
        tool(&repo, "cargo", "test -f Cargo.toml && ! grep -r BROKEN src");
        repo.write("my app/Cargo.toml", "");
        repo.write("my app/src/lib.rs", "");
        repo.sh("git init -q && git add -A && git commit -qm Start");
        repo.write("my app/prd.json", &plan(&TITLES).to_string());
        repo.dir.push(start);
        let said = repo.out(&with_tools("ralph-git install"));
        assert_mentions(&settings(&repo), &["my app/prd.json", "cd 'my app' && cargo test"]);
        repo.sh(&with_tools(said.lines().last().unwrap()));
        repo.assert_stamped();
        repo.assert_clean();
    }
}

#[test]
fn a_plan_is_written_down_only_where_it_will_stay() {
    for (paths, is_named) in [
        (&["scripts/ralph/prd.json", "archive/prd.json"][..], true),
        (&["specs/prd.json"], true),
        (&["specs/cart/prd.json"], false),
        (&["a/prd.json", "b/prd.json"], false),
    ] {
        let repo = TestRepo::empty_folder();
        paths.iter().for_each(|path| repo.write(path, &plan(&TITLES).to_string()));
        repo.write("PRD.md", "# Only prose\n");
        let said = repo.out("git init -q && ralph-git install");
        assert_mentions(&said, &[paths[0]]);
        assert_eq!(settings(&repo).contains(paths[0]), is_named, "{paths:?}");
    }
}

#[test]
fn an_ignored_plan_is_refused_with_the_line_to_paste() {
    for (ignore, folder) in [("prd.json\nprogress.txt", ""), (".ralph/", ".ralph/")] {
        let repo = TestRepo::empty_folder();
        repo.write(".gitignore", ignore);
        repo.write(&format!("{folder}prd.json"), &plan(&TITLES).to_string());
        repo.write(&format!("{folder}progress.txt"), "");
        let said = repo.exits(2, "git init -q && ralph-git install").stderr;
        let line = format!("git add -f {folder}prd.json {folder}progress.txt");
        assert_mentions(&said, &[&line]);
        repo.sh(&format!("test ! -e ralph-git.toml && {line} && ralph-git install"));
        assert_mentions(&settings(&repo), &["prd.json", "progress.txt"]);
    }
}

#[test]
fn bad_input_changes_nothing() {
    assert_mentions(&TestRepo::empty_folder().exits(2, "ralph-git install").stderr, &["git init"]);
    let repo = TestRepo::unconfigured();
    let before = repo.out("cat .git/config; ls -R .git/hooks .git/info");
    for gates in ["test", "=true", "test=", "all=true", "'CI=1' --gate CI=2", "'npm test --a=b'"] {
        let said = repo.exits(2, &format!("ralph-git install --gate {gates}")).stderr;
        assert_mentions(&said, &["--gate test='npm test'"]);
        repo.assert_clean();
    }
    repo.write("ralph-git.toml", "\nplna = 'prd.json'\n");
    assert_mentions(&repo.exits(2, "ralph-git install").stderr, &["ralph-git.toml:2", "`plan`"]);
    assert_eq!(repo.out("cat .git/config; ls -R .git/hooks .git/info"), before);
}

#[test]
fn uninstall_leaves_the_git_directory_as_it_was() {
    for setting in ["true", "git config core.hooksPath .githooks"] {
        let repo = TestRepo::unconfigured();
        repo.write(".git/info/attributes", "*.png binary");
        repo.write(".git/hooks/post-commit", "#!/bin/sh\n");
        repo.sh(&format!("chmod +x .git/hooks/post-commit && {setting}"));
        let state = || {
            repo.out("cd .git; cat config info/attributes hooks/*; ls -d hooks* hooks/* ralph-git 2>&1 | cat")
        };
        let before = state();
        repo.sh(&format!("{INSTALL} && ralph-git install"));
        assert_ne!(state(), before);
        repo.sh("ralph-git uninstall && ralph-git uninstall");
        assert_eq!(state(), before);
        repo.finish(1);
        assert_eq!(repo.trailer("Ralph-Tree"), "");
    }
}

#[test]
fn hooks_find_a_binary_that_is_not_on_path_and_survive_its_loss() {
    let repo = TestRepo::unconfigured();
    repo.sh(r#"mkdir "../it's 100%" ../bin && cp "$(command -v ralph-git)" "../it's 100%/""#);
    repo.sh("for tool in git sh grep; do ln -s \"$(command -v $tool)\" ../bin/; done");
    let said = repo.out(&format!(r#"PATH="$HOME/bin"; "../it's 100%"/{INSTALL}"#));
    assert_mentions(&said, &["export PATH="]);
    repo.finish_with(r#"PATH="$HOME/bin" git"#, 1);
    repo.assert_stamped();

    repo.sh(r#"rm -r "../it's 100%""#);
    let said = repo.sh(r#"PATH="$HOME/bin" git commit --allow-empty -m Elsewhere"#).stderr;
    assert_eq!(said.matches("not found on PATH").count(), 1, "{said}");
    assert_eq!(repo.trailer("Ralph-Tree"), "");

    repo.sh(
        "git checkout -qb side start && sed s/Apply/Take/ prd.json >../plan && cp ../plan prd.json",
    );
    repo.sh(r#"PATH="$HOME/bin"; git commit -qam Reword && git merge -q --no-edit main"#);
    assert_mentions(&repo.read("prd.json"), &["Take discount", "true"]);
}

#[test]
fn the_binary_behind_npms_launcher_is_called_directly() {
    let repo = TestRepo::unconfigured();
    repo.sh(r#"mkdir -p ../node_modules/x && cp "$(command -v ralph-git)" ../node_modules/x/"#);
    repo.sh(&format!("../node_modules/x/{INSTALL}"));
    tool(&repo, "ralph-git", "exit 1");
    repo.finish_with(&with_tools("git"), 1);
    repo.assert_stamped();
}

#[test]
fn the_merge_driver_covers_any_plan_and_no_tracked_file_changes() {
    let repo = TestRepo::uncommitted();
    repo.sh("mkdir 'my plans' && mv prd.json 'my plans/[v2] \"a\".json'");
    let repo = repo.start("plan = 'my plans/[v2] \"a\".json'");
    let driver =
        |path: &str| repo.out(&format!("git check-attr merge -- '{path}' | sed 's/.*: //'"));
    for path in ["my plans/[v2] \"a\".json", "progress.txt", "specs/later/prd.json"] {
        assert_eq!(driver(path), "ralph-git", "{path}");
    }
    assert_eq!(driver("my plans/v \"a\".json"), "unspecified");
    repo.assert_clean();
}

#[test]
fn a_lock_file_gives_the_setup_that_a_replay_in_a_clone_needs() {
    let repo = TestRepo::uncommitted();
    let npm = "case $1 in ci) mkdir node_modules && echo true >node_modules/ava && chmod +x node_modules/ava;; *) node_modules/ava;; esac";
    tool(&repo, "npm", npm);
    repo.write("package.json", r#"{"scripts": {"test": "ava"}}"#);
    repo.write("package-lock.json", "{}");
    repo.write(".gitignore", "node_modules\n");
    let said = repo.out(&with_tools("npm ci && ralph-git install"));
    assert_mentions(&said, &["Setup      for a replay: npm ci"]);
    repo.sh(&with_tools(said.lines().last().unwrap()));
    repo.implement(1);
    repo.flip(1);
    repo.commit_with(r#"PATH="$HOME/bin:$PATH" git"#, "feat: US-001");
    repo.sh(&with_tools("git clone -q . ../clone && ralph-git -C ../clone verify --replay"));
}
