//! Damaged caches, locks, a full or read-only disk, and concurrent commits.

use crate::test_repo::{NO_HOOKS, TestRepo, assert_mentions};

/// Story 1 is done, a commit was refused, and red work lies about, so that every cache is in use.
fn busy_repo() -> TestRepo {
    let repo = TestRepo::new();
    repo.finish(1);
    repo.write("src/red.txt", "BROKEN\n");
    repo.refused("git add src && git commit -m Red");
    repo.sh("git reset -q");
    repo.implement(2);
    repo.sh("git add src/story2.txt && git commit -qm 'feat: US-002'");
    repo
}

/// HEAD, the index and the working files.
fn everything(repo: &TestRepo) -> String {
    repo.out("git rev-parse HEAD && git ls-files -s && find . -name .git -prune -o -type f -exec cksum {} + | sort")
}

#[test]
fn a_damaged_cache_changes_no_answer() {
    let damages = [
        r#"rm "$file""#,
        r#": >"$file""#,
        r#"head -c 21 "$file" >"$HOME/half"; cat "$HOME/half" >"$file""#,
        r#"tr 'a-f0-9' '0-9a-f' <"$file" >"$HOME/garbled"; cat "$HOME/garbled" >"$file""#,
    ];
    for damage in damages {
        let repo = busy_repo();
        // An aborted commit leaves the handover of its log entry behind.
        repo.flip(2);
        repo.refused("git add prd.json && git commit -m ''");
        let status = repo.json("status");
        repo.sh(&format!(
            r#"find .git/ralph .git/refs/ralph "$HOME/.cache" -type f | while read -r file; do {damage}; done"#
        ));
        assert_eq!(repo.json("status"), status, "{damage}");
        repo.sh("ralph-git resume && ralph-git journal");
        assert_mentions(&repo.refused("git add src && git commit -m Red"), &["off by one"]);
        assert_mentions(&repo.out("ralph-git journal"), &["gate `test`"]);
        repo.implement(3);
        repo.sh("git reset -q src && git add src/story3.txt && git commit -qm 'feat: US-003'");
        repo.assert_stamped();
        assert_eq!(repo.read("progress.txt").matches("US-002").count(), 1, "{damage}");
        repo.sh("ralph-git revert --story US-001 && ralph-git verify --base start && git fsck");
    }
}

#[test]
fn locks_of_its_own_are_cleared() {
    let repo = busy_repo();
    repo.sh(r#"touch -t 200001010000 .git/refs/ralph/journal/main.lock && cd "$HOME"/.cache/ralph-git/checkouts/*/git && touch HEAD.lock index.lock"#);
    repo.append("progress.txt", "unsaved\n");
    repo.sh("ralph-git note 'needs a snapshot' && ralph-git revert --story US-002");
    repo.assert_stamped();
}

#[test]
fn a_lock_of_gits_is_named_and_nothing_is_changed() {
    for lock in ["index.lock", "HEAD.lock", "refs/heads/main.lock"] {
        for command in ["sync", "revert --story US-001"] {
            let repo = TestRepo::new();
            repo.finish(1);
            repo.work(2);
            repo.flip(2);
            let before = everything(&repo);
            let said = repo.refused(&format!("touch .git/{lock} && ralph-git {command}"));
            assert_eq!(everything(&repo), before, "{said}");
            let (_, fix) = said.rsplit_once("try again: ").unwrap_or_else(|| panic!("{said}"));
            repo.sh(&format!("{fix} ralph-git {command}"));
            repo.assert_stamped();
        }
    }
}

/// Has ralph-git killed just as it is about to move HEAD.
fn kill_before_head_moves(repo: &TestRepo, command: &str) {
    repo.write(
        ".git/hooks/reference-transaction",
        "#!/bin/sh\ngrep -q refs/heads/main || exit 0\nkill -9 $(cat \"$HOME/pid\")\nexit 1\n",
    );
    repo.sh("chmod +x .git/hooks/reference-transaction");
    repo.refused(&format!("echo $$ >\"$HOME/pid\"; exec ralph-git {command}"));
    repo.sh("while test -e .git/HEAD.lock -o -e .git/refs/heads/main.lock; do sleep 0.1; done; rm .git/hooks/reference-transaction");
}

#[test]
fn half_a_revert_is_rolled_back_by_the_next_command() {
    let repo = busy_repo();
    repo.append("prd.json", "\n");
    let before = everything(&repo);
    kill_before_head_moves(&repo, "revert --story US-001");
    assert_ne!(everything(&repo), before);
    assert_mentions(&repo.out("ralph-git sync"), &["Everything is in sync"]);
    assert_eq!(everything(&repo), before);
}

#[test]
fn work_on_top_of_half_a_revert_is_kept() {
    let repo = busy_repo();
    kill_before_head_moves(&repo, "revert --story US-001");
    repo.write("src/story1.txt", "a new approach\n");
    repo.append("progress.txt", "a new lesson\n");
    repo.sh("ralph-git resume --sync");
    assert_eq!(repo.read("src/story1.txt"), "a new approach\n");
    assert_mentions(&repo.read("progress.txt"), &["a new lesson"]);
}

#[test]
fn a_gate_ends_with_the_process_that_started_it() {
    let repo = TestRepo::new();
    // The reader comes to the end of the pipe once no process of the gate's is left.
    repo.write(
        "../gate.sh",
        "exec >\"$HOME/pipe\"; sleep 200 & kill -9 $(cat \"$HOME/pid\"); wait\n",
    );
    repo.implement(1);
    repo.sh(r#"mkfifo ../pipe; sh -c 'echo $$ >"$HOME/pid"; exec ralph-git check' & cat ../pipe"#);
}

#[test]
fn a_read_only_git_directory_can_be_read_and_is_named() {
    let repo = busy_repo();
    repo.flip(2);
    repo.sh(r#"rm -r .git/ralph && cp "$(command -v ralph-git)" .. && chmod -R a-w .git"#);
    // Permissions do not bind root.
    let user = match repo.out("id -u").as_str() {
        "0" => "chown -R 65534 .. && setpriv --reuid 65534 --regid 65534 --clear-groups",
        _ => "env",
    };
    let ralph_git = |arguments: &str| format!("{user} ../ralph-git {arguments}");
    if repo.try_sh(&ralph_git("--version")).code != Some(0) {
        return eprintln!("skipped, since root cannot become another user here");
    }
    repo.sh("git config --global safe.directory '*'");
    let before = everything(&repo);
    for command in ["status", "log", "audit", "verify --base start", "resume", "resume --sync"] {
        repo.sh(&ralph_git(command));
    }
    for command in ["sync", "revert --story US-001", "story done US-003", "note hello"] {
        let said = repo.exits(2, &ralph_git(command)).stderr;
        assert_mentions(&said, &["hint: check the permissions"]);
        assert_eq!(everything(&repo), before, "{command}");
    }
    repo.sh("chmod -R u+w .git");
}

/// Runs each command with less and less missing, until there is room for it.
fn run_with_little_space(repo: &TestRepo, with_room: impl Fn(usize, &str) -> String) {
    repo.sh("head -c 6000 /dev/urandom | od >src/large.txt && git add src/large.txt");
    repo.flip(2);
    let commands = [
        "git commit -qm 'feat: US-002' src/large.txt prd.json",
        "ralph-git revert --story US-002",
        "ralph-git undo",
    ];
    for command in commands {
        let (head, large) = (repo.head(), repo.out("cksum src/large.txt || :"));
        let refusals = (0..200).take_while(|&room| {
            let said = repo.try_sh(&with_room(room, command)).all();
            let was_refused = repo.head() == head;
            if was_refused {
                assert!(said.contains("hint: ") || !said.contains("ralph-git: "), "{said}");
                repo.sh("ralph-git status");
            }
            was_refused
        });
        let refusals = refusals.count();
        assert!((1..200).contains(&refusals), "{command}: {refusals}");
        eprintln!("{command}: refused {refusals} times");
        repo.assert_stamped();
        assert_ne!(command.contains("commit"), repo.out("cksum src/large.txt || :") != large);
        repo.sh("ralph-git sync && git fsck");
        assert_eq!(repo.out("git status --porcelain"), "?? src/red.txt");
    }
    repo.sh("ralph-git verify --base start --replay");
}

#[test]
fn a_limit_on_file_size_loses_nothing() {
    run_with_little_space(&busy_repo(), |room, command| {
        format!("trap '' XFSZ; ulimit -f {}; {command}", room * 6)
    });
}

#[test]
#[ignore = "mounts a file system; scripts/faults runs it"]
fn a_full_disk_loses_nothing() {
    struct Mounted(TestRepo);
    impl Drop for Mounted {
        fn drop(&mut self) {
            self.0.try_sh("cd / && umount -l \"$HOME/shop\"");
        }
    }
    let repo = busy_repo();
    let mount = r#"cp -a . ../copy && mount -t tmpfs -o size=2m tmpfs "$PWD" && cp -a ../copy/. "$HOME/shop""#;
    if repo.try_sh(mount).code != Some(0) {
        return eprintln!("skipped, since this user may mount nothing");
    }
    run_with_little_space(&Mounted(repo).0, |pages, command| {
        let fill = format!(
            "cat /dev/zero >.git/fill 2>/dev/null; truncate -s -{} .git/fill",
            pages * 4096
        );
        format!("{fill}; {command}; rm .git/fill")
    });
}

#[test]
fn eight_worktrees_commit_at_once() {
    let repo = TestRepo::new();
    repo.flip(1);
    repo.sh(&format!(
        r#"for n in 1 2 3 4 5 6 7 8; do git worktree add -q ../tree$n && cp prd.json ../tree$n || exit; done
        for n in 1 2 3 4 5 6 7 8; do (
            set -e; cd ../tree$n
            echo BROKEN >src/red$n.txt; git add src
            if git commit -qm Red; then exit 1; fi
            git reset -q; echo $n >src/own.txt; git add src/own.txt prd.json; git commit -qm 'feat: US-001'
            echo more >>src/own.txt; {NO_HOOKS} commit -qam 'feat: US-002'; ralph-git sync
        ) & jobs="$jobs $!"; done
        for job in $jobs; do wait $job || exit; done"#
    ));
    for n in 1..=8 {
        let there = |command: &str| repo.out(&format!("cd ../tree{n} && {command}"));
        there("ralph-git verify --base start && ralph-git sync --check");
        assert_eq!(there("git status --porcelain"), format!("?? src/red{n}.txt"));
        assert_mentions(&there("git log -1 HEAD~2"), &["Ralph-Rejected: 1", "test=pass"]);
    }
    repo.sh("git fsck");
}
