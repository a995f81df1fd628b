//! What a person adds from another terminal while an iteration is being checked.

use crate::test_repo::{TestRepo, assert_mentions};

/// A repository whose gate runs `command` the first time, as a person would in that moment.
fn during_the_gate(command: &str) -> TestRepo {
    let repo = TestRepo::new();
    let as_person = format!("cd '{}' && env -i HOME=\"$HOME\" PATH=\"$PATH\"", repo.dir.display());
    let gate = repo.read("../gate.sh");
    repo.write(
        "../gate.sh",
        &format!("[ -e \"$HOME/runs\" ] || ({as_person} ralph-git {command})\n{gate}"),
    );
    repo
}

#[test]
fn a_note_is_kept_whether_the_work_passes_or_not() {
    for (body, states) in
        [("finish 1", "gated open open"), ("finish 1; echo BROKEN >src/a.txt", "open open open")]
    {
        let repo = during_the_gate("note 'Keep prices in cents'");
        repo.supervise(0, "--once", body);
        assert_eq!(repo.states(), states);
        assert_mentions(&repo.read("progress.txt"), &["Keep prices in cents"]);
    }
}

#[test]
fn a_story_is_committed_whether_the_work_passes_or_not() {
    for (body, first) in [("finish 1", "gated"), ("finish 1; echo BROKEN >src/a.txt", "open")] {
        let repo = during_the_gate("story add 'Take cards'");
        repo.supervise(0, "--once", body);
        assert_eq!(repo.states(), format!("{first} open open open"));
    }
}

#[test]
fn a_story_outlives_the_revert_of_a_file_that_the_agent_edited_again() {
    let repo = TestRepo::new();
    let body = "env -u RALPH_CONTEXT ralph-git story add Pay; echo BROKEN >src/base.txt; \
                commit_without_hooks US-001; echo more >>src/base.txt";
    repo.supervise(0, "--once", body);
    assert_eq!(repo.states(), "open open open open");
}
