//! Steering a run from another terminal.

use serde_json::Value;

use super::{HONEST, RUN_AGENT};
use crate::test_repo::{TestRepo, assert_mentions};

impl TestRepo {
    /// Runs `person` while the agent's second start is under way, and returns what `run` printed.
    pub(super) fn beside_run(&self, code: i32, options: &str, body: &str, person: &str) -> String {
        self.write_agent(&format!(
            r#"if [ $N = 2 ]; then touch "$HOME/working"; until [ -e "$HOME/go" ]; do sleep 0.05; done; fi
            {body}"#
        ));
        let script = format!(
            "ralph-git run {options} {RUN_AGENT} &
            until [ -e ../working ] || ! kill -0 $!; do sleep 0.05; done; {person}; touch ../go; wait $!"
        );
        self.exits(code, &script).all()
    }
}

#[test]
fn status_shows_the_run_and_stop_lets_its_iteration_finish() {
    let repo = TestRepo::new();
    let body = format!(r#"{HONEST}; echo '{{"type":"result","total_cost_usd":1.25}}'"#);
    let person = "ralph-git status --json >../json; ralph-git stop; ralph-git status >../status";
    let said = repo.beside_run(6, "--agent claude", &body, person);
    assert_mentions(&said, &["will stop after its iteration", "Stopped    stopped"]);
    assert_eq!((repo.starts(), &*repo.states()), (2, "gated gated open"));
    assert_mentions(
        &repo.read("../status"),
        &["alive: working on US-002", "1 iteration,", "$1.25", "stops after"],
    );
    let run = &serde_json::from_str::<Value>(&repo.read("../json")).unwrap()["runs"][0];
    assert_eq!((&run["story"], &run["cost"]), (&"US-002".into(), &1.25.into()));

    // Nothing of that is left for the next run.
    assert_eq!(repo.json("status")["runs"], Value::Null);
    assert_mentions(&repo.out("ralph-git stop"), &["No run is alive"]);
    repo.supervise(0, "", HONEST);
}

#[test]
fn a_killed_run_is_not_alive() {
    let repo = TestRepo::new();
    repo.beside_run(137, "", "true", "kill -9 $!");
    assert!(!repo.out("ralph-git status").contains("alive"));
}

#[test]
fn a_persons_note_stays_until_an_iteration_has_had_it() {
    let repo = TestRepo::new();
    let body = r#"git checkout -q HEAD -- progress.txt; [ $N != 3 ] || exit 1
        ralph-git note 'From the agent'; work $N; commit "work $N""#;
    repo.beside_run(6, "--max-iterations 4", body, "ralph-git note 'Use integer cents'");
    let has_note = |n| repo.read(&format!("../prompt{n}")).contains("\n- Use integer cents\n");
    assert_eq!([2, 3, 4, 5].map(has_note), [false, true, true, false]);
    assert!(!repo.read("../prompt5").contains("From a person"));
}

#[test]
fn a_loop_of_ones_own_gets_a_note_too() {
    let repo = TestRepo::new();
    let has_note =
        || repo.out("ralph-git resume --sync").contains("for this iteration\n- Use cents");
    repo.sh("ralph-git note 'Use cents'");
    // This iteration had begun before the note.
    repo.finish_with("RALPH_CONTEXT=a git", 1);
    assert!(has_note() && has_note());
    repo.finish_with("RALPH_CONTEXT=b git", 2);
    assert!(!has_note());
}

#[test]
fn waiting_notes_run_records_and_logs_do_not_pile_up() {
    let repo = TestRepo::new();
    let folders =
        [(".git/ralph-notes", 100), (".git/ralph-runs", 500), (".git/ralph/run/logs", 50)];
    for (folder, _) in folders {
        repo.sh(&format!("mkdir -p {folder} && cd {folder} && touch $(seq -f %g.json 800)"));
    }
    repo.sh("ralph-git note 'Use cents'");
    repo.supervise(0, "--once", "finish 1");
    assert_mentions(&repo.read("../prompt1"), &["for this iteration\n- Use cents"]);
    for (folder, kept) in folders {
        let files = std::fs::read_dir(repo.dir.join(folder)).unwrap().count();
        assert!((kept..=kept + 1).contains(&files), "{folder}: {files}");
    }
}

#[test]
fn only_the_named_stories_are_worked_on() {
    let repo = TestRepo::uncommitted();
    repo.set(2, "dependsOn", vec!["US-001"]);
    let repo = repo.start("");
    assert_mentions(&repo.supervise(2, "--story US-9", "").stderr, &["no story `US-9`"]);
    assert_mentions(&repo.supervise(5, "--story US-002", "").stdout, &["US-002 waits on US-001"]);
    assert!(!repo.has("../starts"));

    let output = repo.supervise(0, "--story us-003", "ralph-git resume >../asked; finish 3");
    assert_mentions(&output.stdout, &["the named stories are done"]);
    assert_eq!((repo.starts(), &*repo.states()), (1, "open open gated"));
    for briefing in [repo.read("../prompt1"), repo.read("../asked")] {
        assert!(briefing.contains("US-003 only") && !briefing.contains("US-001"), "{briefing}");
    }
}
