//! What release 1 left in its users' repositories still works. `fixtures/release-1/make` says how
//! the fixture was made. If a test here fails, fix the code: the fixture never changes.

use std::fs;

use serde_json::{Value, json};

use crate::test_repo::{TestRepo, assert_mentions};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/release-1");

/// Keys whose text is written for people. It may be reworded, but must not go missing.
const PROSE: &[&str] = &["advice", "briefing", "changes", "drift", "message", "reason"];

fn fixture(file: &str) -> String {
    fs::read_to_string(format!("{FIXTURE}/{file}")).unwrap()
}

fn released_repo() -> TestRepo {
    let repo = TestRepo::empty_folder();
    repo.sh(&format!("'{FIXTURE}/open'"));
    repo
}

/// Adds to `differences` each place where `now` lacks something that `released` has.
fn compare(path: &str, released: &Value, now: &Value, differences: &mut Vec<String>) {
    let key = path.rsplit('.').next().unwrap().split('[').next().unwrap();
    let is_same = match (released, now) {
        (Value::Object(released), Value::Object(now)) => {
            for (key, value) in released {
                match now.get(key) {
                    Some(now) => compare(&format!("{path}.{key}"), value, now, differences),
                    None => differences.push(format!("{path}.{key} is missing")),
                }
            }
            true
        }
        // `doctor` may learn to check more.
        (Value::Array(released), Value::Array(now)) if path == "doctor.checks" => {
            let mut now = now.iter();
            released.iter().all(|released| now.any(|now| is_kept(released, now)))
        }
        (Value::Array(released), Value::Array(now)) if released.len() == now.len() => {
            for (n, (released, now)) in released.iter().zip(now).enumerate() {
                compare(&format!("{path}[{n}]"), released, now, differences);
            }
            true
        }
        (Value::Number(_), Value::Number(_)) if key == "seconds" => true,
        (Value::String(released), Value::String(now)) if PROSE.contains(&key) => {
            released.is_empty() == now.is_empty()
        }
        // A commit that the command itself makes has another id each time.
        (Value::String(released), Value::String(now)) if released == "<new commit>" => {
            now.len() == 40
        }
        _ => released == now,
    };
    if !is_same {
        differences.push(format!("{path} was {released}, and is {now}"));
    }
}

fn is_kept(released: &Value, now: &Value) -> bool {
    let mut differences = Vec::new();
    compare("", released, now, &mut differences);
    differences.is_empty()
}

#[test]
fn only_new_fields_and_new_wording_pass_for_the_same_answer() {
    let released = json!({"ok": true, "findings": [{"kind": "spin", "message": "idle"}]});
    let with = |findings| json!({"ok": true, "new": 1, "findings": findings});
    assert!(is_kept(&released, &with(json!([{"kind": "spin", "message": "stuck", "new": 1}]))));
    for findings in [
        json!([]),
        json!([{"kind": "spin"}]),
        json!([{"kind": "spin", "message": ""}]),
        json!([{"kind": "idle", "message": "idle"}]),
    ] {
        assert!(!is_kept(&released, &with(findings)));
    }
}

#[test]
fn the_history_and_the_journal_keep_their_ids() {
    let refs = released_repo().sh("git for-each-ref --format='%(objectname) %(refname)'");
    assert_eq!(refs.stdout, fixture("refs.txt"));
}

#[test]
fn every_json_answer_is_the_same() {
    let files = Vec::from_iter(fs::read_dir(format!("{FIXTURE}/answers")).unwrap());
    assert_eq!(files.len(), 26);
    let mut differences = Vec::new();
    for file in files {
        let name = file.unwrap().file_name().into_string().unwrap();
        let text = fixture(&format!("answers/{name}"));
        let (command, rest) = text.strip_prefix("$ ").unwrap().split_once("\nexit ").unwrap();
        let (code, released) = rest.split_once('\n').unwrap();

        let repo = released_repo();
        let now = repo.exits(code.parse().unwrap(), command).stdout;
        let now = now.replace(repo.dir.parent().unwrap().to_str().unwrap(), "/scratch");
        let [released, now] = [released, &now].map(|text| serde_json::from_str(text).unwrap());
        compare(name.trim_end_matches(".txt"), &released, &now, &mut differences);
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn the_released_shims_gate_and_stamp_a_commit() {
    let repo = released_repo();
    repo.write("src/US-006.txt", "BROKEN\n");
    repo.sh("ralph-git story done US-006");
    assert_mentions(&repo.refused("git add -A && git commit -m US-006"), &["US-006.txt:BROKEN"]);

    repo.write("src/US-006.txt", "wrapped\n");
    repo.write("src/coverage", "69\n");
    assert_mentions(&repo.refused("git add -A && git commit -m US-006"), &["coverage", "70"]);

    repo.write("src/coverage", "70\n");
    repo.commit("feat: US-006 - Wrap gifts");
    repo.assert_stamped();
    repo.assert_clean();
    assert_eq!(repo.trailer("Ralph-Done"), "US-006");
    assert_eq!(repo.trailer("Ralph-Rejected"), "3", "two here, and one from the released journal");
    repo.sh("ralph-git verify");
}

#[test]
fn the_released_merge_driver_merges_two_logs() {
    let repo = released_repo();
    repo.sh("git switch -qc side && ralph-git note Left && git commit -qm Left");
    repo.sh("git switch -q main && ralph-git note Right && git commit -qm Right");
    repo.sh("git merge --no-edit side");
    assert_mentions(&repo.read("progress.txt"), &["Left", "Right"]);
}

#[test]
fn the_released_claude_code_hook_gives_the_briefing() {
    let settings: Value = serde_json::from_str(&fixture("installed/claude-settings.json")).unwrap();
    let command = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"].as_str().unwrap();
    let event = r#"{"hook_event_name": "SessionStart", "session_id": "a", "source": "startup"}"#;
    let answer = released_repo().out(&format!("echo '{event}' | ({command})"));
    assert_mentions(&answer, &["US-006", "Money is integer cents", "needs a key"]);
}

#[test]
fn uninstall_removes_what_the_release_installed() {
    let repo = released_repo();
    repo.sh(&format!(
        "mkdir .claude && cp '{FIXTURE}/installed/claude-settings.json' .claude/settings.json"
    ));
    repo.sh("ralph-git uninstall");
    assert_eq!(
        repo.try_sh("grep -rs ralph-git .git/hooks .git/config .git/info .claude").stdout,
        ""
    );
}

#[test]
fn undo_returns_what_the_released_run_rolled_back() {
    let repo = released_repo();
    repo.sh("ralph-git undo");
    assert_eq!(repo.out("git status --porcelain"), "?? src/US-006.txt");
    assert_eq!(repo.read("src/US-006.txt"), "BROKEN\n");
}

#[test]
fn a_refused_attempt_is_restored_from_the_released_journal() {
    let repo = released_repo();
    let journal = repo.json("journal");
    let mut records = journal["records"].as_array().unwrap().iter();
    let refusal = records.rfind(|record| record["event"] == "refusal").unwrap();
    repo.sh(&format!("ralph-git journal restore {}", refusal["number"]));
    assert_eq!(repo.read("src/total.txt"), "BROKEN\n");
}

#[test]
fn a_new_lesson_joins_the_one_that_the_release_pinned() {
    let repo = released_repo();
    repo.sh("ralph-git note --sign 'Dates are UTC'");
    assert_mentions(&repo.read("progress.txt"), &["- Money is integer cents\n- Dates are UTC\n"]);
}

#[test]
fn every_released_command_and_flag_is_accepted() {
    // Arguments are read in order, so a trailing --help is reached only if all before it is known.
    let repo = TestRepo::empty_folder();
    for unknown in ["statue", "status --jsno", "verify --format xml"] {
        repo.exits(2, &format!("ralph-git {unknown} --help"));
    }
    for line in fixture("command-lines.txt").lines() {
        repo.sh(&format!("ralph-git {line} --help"));
    }
}
