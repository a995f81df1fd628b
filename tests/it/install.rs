//! What `install` finds, writes and says, and what `uninstall` leaves.

use insta::assert_snapshot;

use crate::shop::{Shop, TITLES, assert_mentions, plan};

const INSTALL: &str = r#"ralph-git install --gate 'test=sh "$HOME/gate.sh"'"#;

/// Runs the command that `install` ends with.
fn follow(shop: &Shop, said: &str) {
    shop.sh(said.lines().last().unwrap());
}

/// The configuration without its comments.
fn settings(shop: &Shop) -> String {
    shop.out("grep '^[^#]' \"$(git rev-parse --show-toplevel)/ralph-git.toml\" || true")
}

/// Puts a program on a PATH that `with_tools` adds.
fn tool(shop: &Shop, name: &str, script: &str) {
    shop.write(&format!("../bin/{name}"), &format!("#!/bin/sh\n{script}\n"));
    shop.sh("chmod +x ../bin/*");
}

fn with_tools(script: &str) -> String {
    format!("PATH=\"$HOME/bin:$PATH\"; {script}")
}

#[test]
fn one_command_and_the_one_it_prints_make_the_baseline() {
    let shop = Shop::unconfigured();
    let said = shop.out(INSTALL);
    assert_snapshot!(shop.steady(&said).replace(", from git's configuration", ""), @r#"
    Config     ralph-git.toml, written
    Plan       prd.json, 3 stories
    Log        progress.txt
    Gate       test: sh "$HOME/gate.sh"
    Tried      test passes (<time>)
    Hooks      all four fire

    Next, commit the configuration:
      git add ralph-git.toml && git commit -m 'Gate commits with ralph-git'
    "#);
    assert_snapshot!(settings(&shop), @r#"
    plan = "prd.json"
    progress = "progress.txt"
    [[gate]]
    name = "test"
    run = 'sh "$HOME/gate.sh"'
    "#);
    assert_mentions(&shop.out("ralph-git status"), &["ralph-git.toml is not committed yet"]);
    follow(&shop, &said);
    shop.assert_stamped();
    shop.assert_clean();
    assert_eq!(shop.gate_runs(), 1, "the first run's receipt serves the commit");
}

#[test]
fn a_project_with_no_commit_is_committed_whole() {
    let shop = Shop::draft();
    follow(&shop, &shop.out("ralph-git install --gate test='test -f src/base.txt'"));
    shop.assert_stamped();
    shop.assert_clean();
    assert_mentions(&settings(&shop), &["prd.json", "progress.txt"]);
}

#[test]
fn a_first_commit_leaves_secrets_and_dependencies_out() {
    let mut shop = Shop::draft();
    for path in [".env", "src/.env.local", "my site.pem", "node_modules/a/b.js", ".env.example"] {
        shop.write(path, "x\n");
    }
    shop.write(".gitignore", "dist");
    shop.dir.push("src");
    let said = shop.out("ralph-git install --gate test=true");
    assert_mentions(&said, &["every file that git does not ignore", ".env.local"]);
    follow(&shop, &said);
    shop.assert_clean();
    assert_eq!(
        shop.out("git -C .. ls-files | xargs"),
        ".env.example .gitignore prd.json progress.txt ralph-git.toml src/base.txt"
    );
}

#[test]
fn with_no_gate_it_says_so_loudly() {
    let shop = Shop::nowhere();
    let said = shop.out("git init -q && ralph-git install");
    assert_mentions(&said, &["NO GATE", "Plan       none yet", "all four fire"]);
    assert_eq!(settings(&shop), "");

    shop.write("Makefile", "test:\n\ttrue\n");
    assert_mentions(&shop.out("ralph-git install"), &["add this to it", r#"run = "make test""#]);
}

#[test]
fn a_second_run_changes_and_runs_nothing() {
    let shop = Shop::new();
    let state =
        || shop.out("cat ralph-git.toml .git/config .git/info/attributes | sort; ls .git/hooks*");
    let before = state();
    let said = shop.out("ralph-git install --gate lint=false --gate test=true");
    assert_mentions(&said, &["left as it is", "`lint` was not written", "replace the gate"]);
    assert!(!said.contains("Next"), "{said}");
    assert_eq!((state(), shop.gate_runs()), (before, 0));
}

#[test]
fn a_red_gate_is_reported_with_ways_forward_that_work() {
    let shop = Shop::unconfigured();
    shop.write("src/old.txt", "BROKEN\n");
    shop.commit("Old fault");
    let in_loop = shop.out(&format!("RALPH_CONTEXT=a {INSTALL}; rm ralph-git.toml"));
    assert!(!in_loop.contains("RALPH_SKIP"), "{in_loop}");

    let said = shop.out(INSTALL);
    assert_mentions(&said, &["test is red", "off by one", "ralph-git check"]);
    follow(&shop, &said);
    assert_eq!(shop.trailer("Ralph-Gates"), "test=skip");
}

#[test]
fn the_ratchet_on_offer_holds_the_count() {
    let shop = Shop::unconfigured();
    tool(&shop, "ruff", "echo \"Found $(cat src/* | grep -c SLOPPY) errors.\"; exit 1");
    shop.write("ruff.toml", "");
    shop.write("src/old.txt", "SLOPPY\nSLOPPY\n");
    shop.commit("Old faults");
    let said = shop.out(&with_tools("ralph-git install"));
    assert_mentions(&said, &["today's 2"]);
    shop.append("ralph-git.toml", said.lines().find(|line| line.contains("metric =")).unwrap());
    shop.commit_with(&with_tools("git"), "Hold the count");
    assert_eq!(shop.trailer("Ralph-Metric"), "lint=2");
    shop.append("src/old.txt", "SLOPPY\n");
    assert_mentions(&shop.refused(&with_tools("git commit -am Worse")), &["rose to 3"]);
}

#[test]
fn a_project_in_a_subfolder_is_gated_from_the_top() {
    for start in ["", "my app", "my app/src"] {
        let mut shop = Shop::nowhere();
        tool(&shop, "cargo", "test -f Cargo.toml && ! grep -r BROKEN src");
        shop.write("my app/Cargo.toml", "");
        shop.write("my app/src/lib.rs", "");
        shop.sh("git init -q && git add -A && git commit -qm Start");
        shop.write("my app/prd.json", &plan(&TITLES).to_string());
        shop.dir.push(start);
        let said = shop.out(&with_tools("ralph-git install"));
        assert_mentions(&settings(&shop), &["my app/prd.json", "cd 'my app' && cargo test"]);
        shop.sh(&with_tools(said.lines().last().unwrap()));
        shop.assert_stamped();
        shop.assert_clean();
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
        let shop = Shop::nowhere();
        paths.iter().for_each(|path| shop.write(path, &plan(&TITLES).to_string()));
        shop.write("PRD.md", "# Only prose\n");
        let said = shop.out("git init -q && ralph-git install");
        assert_mentions(&said, &[paths[0]]);
        assert_eq!(settings(&shop).contains(paths[0]), is_named, "{paths:?}");
    }
}

#[test]
fn an_ignored_plan_is_refused_with_the_line_to_paste() {
    for (ignore, folder) in [("prd.json\nprogress.txt", ""), (".ralph/", ".ralph/")] {
        let shop = Shop::nowhere();
        shop.write(".gitignore", ignore);
        shop.write(&format!("{folder}prd.json"), &plan(&TITLES).to_string());
        shop.write(&format!("{folder}progress.txt"), "");
        let said = shop.exits(2, "git init -q && ralph-git install").stderr;
        let line = format!("git add -f {folder}prd.json {folder}progress.txt");
        assert_mentions(&said, &[&line]);
        shop.sh(&format!("test ! -e ralph-git.toml && {line} && ralph-git install"));
        assert_mentions(&settings(&shop), &["prd.json", "progress.txt"]);
    }
}

#[test]
fn bad_input_changes_nothing() {
    assert_mentions(&Shop::nowhere().exits(2, "ralph-git install").stderr, &["git init"]);
    let shop = Shop::unconfigured();
    let before = shop.out("cat .git/config; ls -R .git/hooks .git/info");
    for gates in ["test", "=true", "test=", "all=true", "'CI=1' --gate CI=2", "'npm test --a=b'"] {
        let said = shop.exits(2, &format!("ralph-git install --gate {gates}")).stderr;
        assert_mentions(&said, &["--gate test='npm test'"]);
        shop.assert_clean();
    }
    shop.write("ralph-git.toml", "\nplna = 'prd.json'\n");
    assert_mentions(&shop.exits(2, "ralph-git install").stderr, &["ralph-git.toml:2", "`plan`"]);
    assert_eq!(shop.out("cat .git/config; ls -R .git/hooks .git/info"), before);
}

#[test]
fn uninstall_leaves_the_git_directory_as_it_was() {
    for setting in ["true", "git config core.hooksPath .githooks"] {
        let shop = Shop::unconfigured();
        shop.write(".git/info/attributes", "*.png binary");
        shop.write(".git/hooks/post-commit", "#!/bin/sh\n");
        shop.sh(&format!("chmod +x .git/hooks/post-commit && {setting}"));
        let state = || {
            shop.out("cd .git; cat config info/attributes hooks/*; ls -d hooks* hooks/* ralph-git 2>&1 | cat")
        };
        let before = state();
        shop.sh(&format!("{INSTALL} && ralph-git install"));
        assert_ne!(state(), before);
        shop.sh("ralph-git uninstall && ralph-git uninstall");
        assert_eq!(state(), before);
        shop.finish(1);
        assert_eq!(shop.trailer("Ralph-Tree"), "");
    }
}

#[test]
fn hooks_find_a_binary_that_is_not_on_path_and_survive_its_loss() {
    let shop = Shop::unconfigured();
    shop.sh(r#"mkdir "../it's 100%" ../bin && cp "$(command -v ralph-git)" "../it's 100%/""#);
    shop.sh("for tool in git sh grep; do ln -s \"$(command -v $tool)\" ../bin/; done");
    let said = shop.out(&format!(r#"PATH="$HOME/bin"; "../it's 100%"/{INSTALL}"#));
    assert_mentions(&said, &["export PATH="]);
    shop.finish_with(r#"PATH="$HOME/bin" git"#, 1);
    shop.assert_stamped();

    shop.sh(r#"rm -r "../it's 100%""#);
    let said = shop.sh(r#"PATH="$HOME/bin" git commit --allow-empty -m Elsewhere"#).stderr;
    assert_eq!(said.matches("not found on PATH").count(), 1, "{said}");
    assert_eq!(shop.trailer("Ralph-Tree"), "");

    shop.sh(
        "git checkout -qb side start && sed s/Apply/Take/ prd.json >../plan && cp ../plan prd.json",
    );
    shop.sh(r#"PATH="$HOME/bin"; git commit -qam Reword && git merge -q --no-edit main"#);
    assert_mentions(&shop.read("prd.json"), &["Take discount", "true"]);
}

#[test]
fn the_binary_behind_npms_launcher_is_called_directly() {
    let shop = Shop::unconfigured();
    shop.sh(r#"mkdir -p ../node_modules/x && cp "$(command -v ralph-git)" ../node_modules/x/"#);
    shop.sh(&format!("../node_modules/x/{INSTALL}"));
    tool(&shop, "ralph-git", "exit 1");
    shop.finish_with(&with_tools("git"), 1);
    shop.assert_stamped();
}

#[test]
fn the_merge_driver_covers_any_plan_and_no_tracked_file_changes() {
    let shop = Shop::draft();
    shop.sh("mkdir 'my plans' && mv prd.json 'my plans/[v2] \"a\".json'");
    let shop = shop.start("plan = 'my plans/[v2] \"a\".json'");
    let driver =
        |path: &str| shop.out(&format!("git check-attr merge -- '{path}' | sed 's/.*: //'"));
    for path in ["my plans/[v2] \"a\".json", "progress.txt", "specs/later/prd.json"] {
        assert_eq!(driver(path), "ralph-git", "{path}");
    }
    assert_eq!(driver("my plans/v \"a\".json"), "unspecified");
    shop.assert_clean();
}

#[test]
fn a_lock_file_gives_the_setup_that_a_replay_in_a_clone_needs() {
    let shop = Shop::draft();
    let npm = "case $1 in ci) mkdir node_modules && echo true >node_modules/ava && chmod +x node_modules/ava;; *) node_modules/ava;; esac";
    tool(&shop, "npm", npm);
    shop.write("package.json", r#"{"scripts": {"test": "ava"}}"#);
    shop.write("package-lock.json", "{}");
    shop.write(".gitignore", "node_modules\n");
    let said = shop.out(&with_tools("npm ci && ralph-git install"));
    assert_mentions(&said, &["Setup      for a replay: npm ci"]);
    shop.sh(&with_tools(said.lines().last().unwrap()));
    shop.implement(1);
    shop.flip(1);
    shop.commit_with(r#"PATH="$HOME/bin:$PATH" git"#, "feat: US-001");
    shop.sh(&with_tools("git clone -q . ../clone && ralph-git -C ../clone verify --replay"));
}
