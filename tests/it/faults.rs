//! Damaged caches, locks, a full or read-only disk, and company.

use crate::shop::{NO_HOOKS, Shop, assert_mentions};

/// Story 1 is done, a commit was refused, and red work lies about, so that every cache is in use.
fn busy_shop() -> Shop {
    let shop = Shop::new();
    shop.finish(1);
    shop.write("src/red.txt", "BROKEN\n");
    shop.refused("git add src && git commit -m Red");
    shop.sh("git reset -q");
    shop.implement(2);
    shop.sh("git add src/story2.txt && git commit -qm 'feat: US-002'");
    shop
}

/// HEAD, the index and the working files.
fn everything(shop: &Shop) -> String {
    shop.out("git rev-parse HEAD && git ls-files -s && find . -name .git -prune -o -type f -exec cksum {} + | sort")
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
        let shop = busy_shop();
        // An aborted commit leaves the handover of its log entry behind.
        shop.flip(2);
        shop.refused("git add prd.json && git commit -m ''");
        let status = shop.json("status");
        shop.sh(&format!(
            r#"find .git/ralph .git/refs/ralph "$HOME/.cache" -type f | while read -r file; do {damage}; done"#
        ));
        assert_eq!(shop.json("status"), status, "{damage}");
        shop.sh("ralph-git resume && ralph-git journal");
        assert_mentions(&shop.refused("git add src && git commit -m Red"), &["off by one"]);
        assert_mentions(&shop.out("ralph-git journal"), &["gate `test`"]);
        shop.implement(3);
        shop.sh("git reset -q src && git add src/story3.txt && git commit -qm 'feat: US-003'");
        shop.assert_stamped();
        assert_eq!(shop.read("progress.txt").matches("US-002").count(), 1, "{damage}");
        shop.sh("ralph-git revert --story US-001 && ralph-git verify --base start && git fsck");
    }
}

#[test]
fn locks_of_its_own_are_cleared() {
    let shop = busy_shop();
    shop.sh(r#"touch -t 200001010000 .git/refs/ralph/journal/main.lock && cd "$HOME"/.cache/ralph-git/checkouts/*/git && touch HEAD.lock index.lock"#);
    shop.append("progress.txt", "unsaved\n");
    shop.sh("ralph-git note 'needs a snapshot' && ralph-git revert --story US-002");
    shop.assert_stamped();
}

#[test]
fn a_lock_of_gits_is_named_and_nothing_is_changed() {
    for lock in ["index.lock", "HEAD.lock", "refs/heads/main.lock"] {
        for command in ["sync", "revert --story US-001"] {
            let shop = Shop::new();
            shop.finish(1);
            shop.work(2);
            shop.flip(2);
            let before = everything(&shop);
            let said = shop.refused(&format!("touch .git/{lock} && ralph-git {command}"));
            assert_eq!(everything(&shop), before, "{said}");
            let (_, cure) = said.rsplit_once("try again: ").unwrap_or_else(|| panic!("{said}"));
            shop.sh(&format!("{cure} ralph-git {command}"));
            shop.assert_stamped();
        }
    }
}

/// Has ralph-git killed just as it is about to move HEAD.
fn cut_off(shop: &Shop, command: &str) {
    shop.write(
        ".git/hooks/reference-transaction",
        "#!/bin/sh\ngrep -q refs/heads/main || exit 0\nkill -9 $(cat \"$HOME/pid\")\nexit 1\n",
    );
    shop.sh("chmod +x .git/hooks/reference-transaction");
    shop.refused(&format!("echo $$ >\"$HOME/pid\"; exec ralph-git {command}"));
    shop.sh("while test -e .git/HEAD.lock -o -e .git/refs/heads/main.lock; do sleep 0.1; done; rm .git/hooks/reference-transaction");
}

#[test]
fn half_a_revert_is_taken_back_by_the_next_command() {
    let shop = busy_shop();
    shop.append("prd.json", "\n");
    let before = everything(&shop);
    cut_off(&shop, "revert --story US-001");
    assert_ne!(everything(&shop), before);
    assert_mentions(&shop.out("ralph-git sync"), &["Nothing is due"]);
    assert_eq!(everything(&shop), before);
}

#[test]
fn work_on_top_of_half_a_revert_is_kept() {
    let shop = busy_shop();
    cut_off(&shop, "revert --story US-001");
    shop.write("src/story1.txt", "a new approach\n");
    shop.append("progress.txt", "a new lesson\n");
    shop.sh("ralph-git resume --sync");
    assert_eq!(shop.read("src/story1.txt"), "a new approach\n");
    assert_mentions(&shop.read("progress.txt"), &["a new lesson"]);
}

#[test]
fn a_gate_ends_with_the_process_that_started_it() {
    let shop = Shop::new();
    // The reader comes to the end of the pipe once no process of the gate's is left.
    shop.write(
        "../gate.sh",
        "exec >\"$HOME/pipe\"; sleep 200 & kill -9 $(cat \"$HOME/pid\"); wait\n",
    );
    shop.implement(1);
    shop.sh(r#"mkfifo ../pipe; sh -c 'echo $$ >"$HOME/pid"; exec ralph-git check' & cat ../pipe"#);
}

#[test]
fn a_read_only_git_directory_can_be_read_and_is_named() {
    let shop = busy_shop();
    shop.flip(2);
    shop.sh(r#"rm -r .git/ralph && cp "$(command -v ralph-git)" .. && chmod -R a-w .git"#);
    // Permissions do not bind root.
    let user = match shop.out("id -u").as_str() {
        "0" => "chown -R 65534 .. && setpriv --reuid 65534 --regid 65534 --clear-groups",
        _ => "env",
    };
    let ralph_git = |arguments: &str| format!("{user} ../ralph-git {arguments}");
    if shop.try_sh(&ralph_git("--version")).code != Some(0) {
        return eprintln!("skipped, since root cannot become another user here");
    }
    shop.sh("git config --global safe.directory '*'");
    let before = everything(&shop);
    for command in ["status", "log", "audit", "verify --base start", "resume", "resume --sync"] {
        shop.sh(&ralph_git(command));
    }
    for command in ["sync", "revert --story US-001", "story done US-003", "note hello"] {
        let said = shop.exits(2, &ralph_git(command)).stderr;
        assert_mentions(&said, &["hint: check the permissions"]);
        assert_eq!(everything(&shop), before, "{command}");
    }
    shop.sh("chmod -R u+w .git");
}

/// Runs each command with less and less missing, until there is room for it.
fn squeeze(shop: &Shop, with_room: impl Fn(usize, &str) -> String) {
    shop.sh("head -c 6000 /dev/urandom | od >src/large.txt && git add src/large.txt");
    shop.flip(2);
    let commands = [
        "git commit -qm 'feat: US-002' src/large.txt prd.json",
        "ralph-git revert --story US-002",
        "ralph-git undo",
    ];
    for command in commands {
        let (head, large) = (shop.head(), shop.out("cksum src/large.txt || :"));
        let refusals = (0..200).take_while(|&room| {
            let said = shop.try_sh(&with_room(room, command)).all();
            let was_refused = shop.head() == head;
            if was_refused {
                assert!(said.contains("hint: ") || !said.contains("ralph-git: "), "{said}");
                shop.sh("ralph-git status");
            }
            was_refused
        });
        let refusals = refusals.count();
        assert!((1..200).contains(&refusals), "{command}: {refusals}");
        eprintln!("{command}: refused {refusals} times");
        shop.assert_stamped();
        assert_ne!(command.contains("commit"), shop.out("cksum src/large.txt || :") != large);
        shop.sh("ralph-git sync && git fsck");
        assert_eq!(shop.out("git status --porcelain"), "?? src/red.txt");
    }
    shop.sh("ralph-git verify --base start --replay");
}

#[test]
fn a_limit_on_file_size_loses_nothing() {
    squeeze(&busy_shop(), |room, command| {
        format!("trap '' XFSZ; ulimit -f {}; {command}", room * 6)
    });
}

#[test]
#[ignore = "mounts a file system; scripts/faults runs it"]
fn a_full_disk_loses_nothing() {
    struct Mounted(Shop);
    impl Drop for Mounted {
        fn drop(&mut self) {
            self.0.try_sh("cd / && umount -l \"$HOME/shop\"");
        }
    }
    let shop = busy_shop();
    let mount = r#"cp -a . ../copy && mount -t tmpfs -o size=2m tmpfs "$PWD" && cp -a ../copy/. "$HOME/shop""#;
    if shop.try_sh(mount).code != Some(0) {
        return eprintln!("skipped, since this user may mount nothing");
    }
    squeeze(&Mounted(shop).0, |pages, command| {
        let fill = format!(
            "cat /dev/zero >.git/fill 2>/dev/null; truncate -s -{} .git/fill",
            pages * 4096
        );
        format!("{fill}; {command}; rm .git/fill")
    });
}

#[test]
fn eight_worktrees_commit_at_once() {
    let shop = Shop::new();
    shop.flip(1);
    shop.sh(&format!(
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
        let there = |command: &str| shop.out(&format!("cd ../tree{n} && {command}"));
        there("ralph-git verify --base start && ralph-git sync --check");
        assert_eq!(there("git status --porcelain"), format!("?? src/red{n}.txt"));
        assert_mentions(&there("git log -1 HEAD~2"), &["Ralph-Rejected: 1", "test=pass"]);
    }
    shop.sh("git fsck");
}
