//! A proof stays with its own story where ids are missing or repeated.

use super::*;

fn with_markdown(mode: &str, plan: &str) -> TestRepo {
    let repo = uncommitted_shop(mode);
    repo.sh("rm prd.json");
    repo.write("fix_plan.md", plan);
    repo.open()
}

fn tick(repo: &TestRepo, title: &str) {
    let plan = repo.read("fix_plan.md").replace(&format!("[ ] {title}"), &format!("[x] {title}"));
    repo.write("fix_plan.md", &plan);
}

#[test]
fn a_rebase_that_moves_a_story_moves_its_work_too() {
    let repo = with_markdown("require", "- [ ] Show prices\n- [ ] Add the cart\n");
    repo.sh("git switch -qc cart");
    repo.write_all(&[CART, CART_TEST]);
    tick(&repo, "Add the cart");
    repo.commit_with(IN_LOOP, "Sum the prices");
    repo.sh("git switch -q main");
    repo.write("fix_plan.md", &format!("- [ ] Log in\n{}", repo.read("fix_plan.md")));
    repo.commit("Plan more");
    repo.sh("git rebase -q main cart && ralph-git sync");
    assert_eq!((&*repo.states(), &*repo.proof(3)), ("open open gated", "proven"));
}

#[test]
fn stories_with_one_id_have_a_proof_each() {
    let repo = with_markdown("record", "## A\n- [ ] Task 1: Badge\n## B\n- [ ] Task 1: Cart\n");
    repo.write("shop/badge.py", "def badge():\n    return 1\n");
    tick(&repo, "Task 1: Badge");
    repo.commit_with(IN_LOOP, "Task 1: Badge");
    repo.write_all(&[CART, CART_TEST]);
    tick(&repo, "Task 1: Cart");
    repo.commit_with(IN_LOOP, "Task 1: Cart");
    assert_eq!([repo.proof(1), repo.proof(2)], ["untested", "proven"]);
}
