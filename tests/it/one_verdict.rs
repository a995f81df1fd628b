//! A pass must rest only on what the commit holds, wherever the gate runs.

use crate::test_repo::{NO_HOOKS, TestRepo, assert_mentions};

/// The sample project with one more gate, called `extra`, and with `ignored` in `.gitignore`.
fn with_gate(run: &str, ignored: &str) -> TestRepo {
    let repo = TestRepo::uncommitted();
    repo.write(".gitignore", ignored);
    repo.start(&format!("[[gate]]\nname = 'extra'\nrun = '''{run}'''\ntimeout = '30s'\n"))
}

const RUN_MAIN: &str = "[ ! -f src/main.sh ] || sh src/main.sh";

#[test]
fn a_file_that_is_changed_and_changed_back_gives_no_pass() {
    // The gate plays the other terminal, which acts only on the real working tree.
    let gate = r#"real="$HOME/shop/src/base.txt"; cp "$real" "$HOME/saved"; sleep 0.05; echo fine >"$real"
        ! grep -q RED src/base.txt; result=$?; cp -p "$HOME/saved" "$real"; exit $result"#;
    let repo = with_gate(gate, "");
    repo.write("src/base.txt", "RED\n");
    assert_mentions(
        &repo.refused("git commit -qam red"),
        &["gate `extra` failed", "files changed"],
    );
}

#[test]
fn a_source_file_that_appears_during_the_run_gives_no_pass() {
    let gate =
        r#"[ -f src/main.sh ] || exit 0; echo true >"$HOME/shop/src/util.sh"; sh src/main.sh"#;
    let repo = with_gate(gate, "");
    repo.write("src/main.sh", ". src/util.sh\n");
    assert_mentions(
        &repo.refused("git add -A && git commit -qm main"),
        &["git add -- src/util.sh"],
    );
}

#[test]
fn an_untracked_log_that_a_gate_reads_gives_no_pass() {
    for log in ["fixtures/access.log", "expected.log"] {
        let repo = with_gate(RUN_MAIN, "");
        repo.write(log, "GET\n");
        repo.write("src/main.sh", &format!("grep -q GET {log}\n"));
        assert_mentions(&repo.refused("git add src && git commit -qm main"), &[log]);
        repo.commit("main");
    }
}

#[test]
fn an_empty_folder_gives_no_pass() {
    let repo = with_gate(RUN_MAIN, "");
    repo.write("src/main.sh", "test -d src/uploads\n");
    let said = repo.refused("mkdir -p src/uploads/new && git add -A && git commit -qm main");
    assert_mentions(&said, &["src/uploads", ".gitkeep"]);
    repo.write("src/uploads/.gitkeep", "");
    repo.commit("main");
}

#[test]
fn ignored_source_is_named_and_dependencies_are_not() {
    let repo = with_gate(RUN_MAIN, "lib/\n*.log\nnode_modules\ndist\nenv\n");
    for path in
        ["src/lib/util.sh", "node_modules/a/a.js", "dist/a.js", "env/pyvenv.cfg", "env/a.py"]
    {
        repo.write(path, "true\n");
    }
    repo.write("fixtures/a.txt", "");
    repo.write("fixtures/access.log", "");
    repo.write("src/main.sh", ". src/lib/util.sh\n");
    for command in ["git add -A && git commit -qm main", "ralph-git verify --replay"] {
        let said = repo.sh(command).all();
        assert_mentions(&said, &["git ignores fixtures/access.log, src/lib/util.sh, so"]);
    }
}

#[test]
fn output_built_from_an_earlier_commit_gives_no_pass() {
    let build = |out: &str| {
        format!(
            "mkdir -p {out}/debug/.fingerprint && cp src/* {out}/debug/ && cd {out}/debug && \
             {{ [ ! -f main ] || sh main; }}"
        )
    };
    // An untracked file sends the gates to the private checkout.
    for (out, untracked) in [("dist", ":"), ("dist", "touch scratch"), ("target", "touch scratch")]
    {
        let repo = with_gate(&build(out), out);
        repo.write("src/main", ". ./lib\n");
        repo.write("src/lib", "true\n");
        repo.sh(&format!("{untracked} && git add src && git commit -qm main"));
        repo.refused("git rm -q src/lib && git commit -qm 'Remove lib'");
        repo.sh(&format!("{NO_HOOKS} commit -qm 'Remove lib'"));
        let said = repo.exits(1, "ralph-git verify --base start --replay --jobs 1").all();
        assert_mentions(&said, &["gate-failed"]);
    }
}

#[test]
fn runners_are_told_not_to_repeat_cached_passes() {
    let repo = with_gate(r#"echo "$GOFLAGS, $TURBO_FORCE, $NX_SKIP_NX_CACHE" >"$HOME/seen""#, "");
    repo.implement(1);
    repo.commit_with("GOFLAGS=-race git", "work");
    assert_eq!(repo.read("../seen"), "-race -count=1, true, true\n");
}

#[test]
fn python_does_not_reuse_bytecode_of_the_same_size_and_time() {
    let repo = with_gate("[ ! -f cart.py ] || python3 -S -c 'import cart'", "__pycache__\n");
    let write =
        |code: &str| repo.sh(&format!("echo '{code}' >cart.py && touch -t 202001010000 cart.py"));
    write("assert 1");
    repo.commit("cart");
    repo.sh("python3 -S -c 'import cart'");
    write("assert 0");
    repo.refused("git add --renormalize . && git commit -qm red");
}

#[test]
#[cfg(unix)]
fn python_keeps_the_bytecode_of_a_file_until_another_takes_its_place() {
    let gate = r#"[ ! -d shop ] || python3 -vS -c "import shop.cart" 2>"$HOME/imports""#;
    let repo = with_gate(gate, "pyvenv.cfg\n");
    let was_compiled = || repo.read("../imports").contains("/cart.py\n# created");
    let backdate = "touch -t 202001010000 */cart.py";
    repo.write_all(&[("shop/cart.py", "assert 1\n"), ("next/cart.py", "assert 0\n")]);
    repo.sh(&format!("touch pyvenv.cfg && {backdate} && sleep 2"));
    let keep_bytecode = |story: usize| {
        for round in 0..3 {
            repo.write("src/round.txt", &format!("{story} {round}\n"));
            repo.commit("work");
            assert!(round == 1 || was_compiled() == (round == 0), "{story} {round}");
        }
    };
    keep_bytecode(1);
    repo.refused("git mv shop old && git mv next shop && git commit -qm swap");
    repo.sh("git mv shop next && git mv old shop");
    keep_bytecode(2);
    repo.sh(&format!("echo 'assert 0' >shop/cart.py && {backdate}"));
    repo.refused("git add --renormalize . && git commit -qm red");
}

#[test]
fn a_check_that_reads_the_log_is_replayed_on_each_commit_as_it_was() {
    for check in ["grep -q DECISION progress.txt", "sh check.sh", "grep -q DECISION *.txt"] {
        let repo = TestRepo::uncommitted();
        repo.write("check.sh", "grep -q DECISION progress.txt\n");
        repo.set(1, "check", check);
        let repo = repo.start("");
        repo.append("progress.txt", "DECISION\n");
        repo.finish(1);
        repo.sh("sed -i.old /DECISION/d progress.txt && rm progress.txt.old");
        let tidy = repo.commit("Tidy the log");
        assert_eq!(repo.trailer("Ralph-Gates"), "test=pass", "{check}");
        let findings = &repo.json("verify --base start --replay")["findings"];
        assert_eq!(findings.as_array().unwrap().len(), 1, "{findings}");
        assert_eq!(
            (&findings[0]["kind"], &findings[0]["commits"][0]),
            (&"check-failed".into(), &tidy.into())
        );
    }
}

#[test]
fn line_endings_are_those_of_the_commit_whatever_autocrlf_says() {
    for untracked in [":", "touch scratch"] {
        for script in ["if true; then\n:\nfi\n", "if true; then\r\n:\r\nfi\r\n"] {
            let repo = with_gate(RUN_MAIN, "");
            repo.write("src/main.sh", script);
            repo.sh(&format!(
                "git config core.autocrlf true && {untracked} && git add src && git commit -qm main"
            ));
        }
    }
}

#[test]
fn dependencies_of_a_package_called_build_are_borrowed() {
    let repo = with_gate(RUN_MAIN, "node_modules\ndist\n");
    for path in
        ["packages/build/package.json", "packages/build/node_modules/a", "packages/build/dist/a"]
    {
        repo.write(path, "");
    }
    repo.write("src/main.sh", "cd packages/build && test -f node_modules/a && ! test -e dist\n");
    repo.sh("git add -A && touch scratch && git commit -qm main");
}

#[test]
fn an_absolute_link_into_another_clone_verifies_nothing() {
    let repo = with_gate("[ ! -e app ] || ! grep -q RED app/base.txt", "");
    repo.sh(r#"ln -s "$PWD/src" app"#);
    repo.commit("Link");
    repo.sh(&format!(
        "git clone -q . ../copy && cd ../copy && echo RED >src/base.txt && {NO_HOOKS} commit -qam red"
    ));
    for command in ["verify --base start --tip", "check"] {
        let said = repo.exits(1, &format!("ralph-git -C ../copy {command}")).all();
        assert_mentions(&said, &["the link app", "relative link"]);
    }
}

#[test]
fn a_gate_that_starts_the_gates_is_refused_at_once() {
    let nested =
        ["ralph-git check", "git commit -qm again --allow-empty", "ralph-git verify --tip"];
    let cleared = r#"env -i HOME="$HOME" PATH="$PATH" ralph-git check"#;
    for command in nested.into_iter().chain(cfg!(target_os = "linux").then_some(cleared)) {
        // The count stops the nesting if the product does not.
        let gate = format!(
            r#"[ -f src/story1.txt ] || exit 0; echo >>"$HOME/depth"
            [ "$(wc -l <"$HOME/depth")" -lt 4 ] || exit 1; cd "$HOME/shop" && {command}; exit $?"#
        );
        let repo = with_gate(&gate, "");
        repo.implement(1);
        assert_mentions(&repo.refused("git add -A && git commit -qm work"), &["a gate started"]);
        assert_eq!(repo.read("../depth"), "\n", "{command}");
    }
}

#[test]
fn when_may_be_a_pattern() {
    for (when, file) in [("*.csproj", "src/App/App.csproj"), ("app/[id].js", "app/[id].js")] {
        let gate = format!("[[gate]]\nname = 'extra'\nrun = 'false'\nwhen = '{when}'\n");
        let repo = TestRepo::uncommitted().start(&gate);
        repo.work(1);
        repo.write(file, "");
        assert_mentions(&repo.refused("git add -A && git commit -qm app"), &["`extra` failed"]);
        assert!(!repo.try_sh("ralph-git doctor").all().contains("waits until"));
    }
}

#[test]
fn python_keeps_the_bytecode_of_dependencies_in_either_place() {
    let gate =
        "[ ! -f cart.py ] || PYTHONPATH=.venv/site-packages python3 -S -c 'import tool, cart'";
    let repo = with_gate(gate, ".venv\n");
    repo.sh("mkdir -p .venv/site-packages && touch .venv/pyvenv.cfg .venv/site-packages/tool.py");
    repo.write("cart.py", "assert 1\n");
    repo.commit_with("PYTHONDONTWRITEBYTECODE=1 git", "in place");
    let commit_apart = |code| {
        format!(
            "echo '{code}' >cart.py && git add cart.py && touch draft.py && git commit -qm apart"
        )
    };
    repo.sh(&commit_apart("assert 2"));
    repo.refused(&commit_apart("assert 0"));
    assert_eq!(repo.out("find .git/ralph/bytecode -name 'tool.*' | wc -l").trim(), "2");
    assert_eq!(repo.out("find . -name __pycache__").trim(), "");
}
