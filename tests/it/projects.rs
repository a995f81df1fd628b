//! `install` in repositories with several projects: their gates, what is left out, and first runs.

use crate::install::{tool, with_tools};
use crate::test_repo::{TestRepo, assert_mentions};

/// A Maven project, a Node project and some loose Python. The tools log each run.
fn shop() -> TestRepo {
    let repo = TestRepo::unconfigured();
    let report = r#"<testsuite><testcase classname="CartTest" name="adds"/></testsuite>"#;
    let reports = "target/surefire-reports";
    let mvn = format!("mkdir -p {reports} && echo '{report}' >{reports}/TEST-CartTest.xml");
    tool(&repo, "mvn", &format!("echo mvn >>~/runs; {mvn}"));
    tool(&repo, "npm", "echo npm >>~/runs");
    for path in ["api/pom.xml", "api/src/test/CartTest.java", "web/a.js", "etl/a.py", "etl/b.py"] {
        repo.write(path, "");
    }
    repo.write("web/package.json", r#"{"scripts": {"test": "ava"}}"#);
    repo.commit("Add three projects");
    repo
}

fn install(repo: &TestRepo) -> String {
    let said = repo.out(&with_tools("ralph-git install"));
    repo.sh(&with_tools(said.lines().last().unwrap()));
    said
}

#[test]
fn a_commit_runs_the_gates_of_the_projects_that_it_may_affect() {
    let repo = shop();
    install(&repo);
    repo.assert_stamped();
    repo.assert_clean();
    for (path, expected) in [("web/a.js", "npm"), ("api/Cart.java", "mvn"), (".nvmrc", "mvn npm")] {
        repo.sh(&format!("rm ~/runs; echo changed >{path}"));
        repo.commit_with(&with_tools("git"), "Change a file");
        assert_eq!(repo.out("xargs <~/runs"), expected);
    }
}

#[test]
fn install_and_doctor_name_what_is_left_ungated() {
    let repo = shop();
    let gap = "etl/: 2 Python files, no gate";
    assert_mentions(&install(&repo), &[gap]);
    let doctor = || repo.out(&with_tools("ralph-git doctor"));
    assert_mentions(&doctor(), &[gap]);

    repo.write("etl/pytest.ini", "");
    repo.write("etl/test_a.py", "def test_a(): pass");
    assert_mentions(&doctor(), &["install --dry-run"]);
    let said = repo.out("ralph-git install --dry-run");
    repo.append(
        "ralph-git.toml",
        &said[said.find("[[gate]]").unwrap()..said.find("Nothing").unwrap()],
    );
    assert!(!doctor().contains("ungated"), "{}", doctor());
}

#[test]
fn doctor_notices_a_project_that_has_come_to_use_another() {
    let repo = shop();
    install(&repo);
    assert!(!repo.out(&with_tools("ralph-git doctor")).contains("inputs"));
    repo.write("web/a.js", "read('../api/pom.xml')");
    let said = repo.out(&with_tools("ralph-git doctor"));
    assert_mentions(&said, &["`web-test` checks refers to api, which its `inputs` leave out"]);
}

#[test]
fn a_dry_run_prints_the_file_and_changes_and_runs_nothing() {
    let repo = shop();
    let state = || repo.out("find ~ -type f -exec cksum {} + | sort");
    let before = state();
    let said = repo.out(&with_tools("ralph-git install --dry-run"));
    assert_eq!(state(), before);
    repo.sh(&with_tools("ralph-git install"));
    assert_mentions(&said, &repo.read("ralph-git.toml").lines().collect::<Vec<_>>());
}

#[test]
fn a_first_run_neither_leaves_files_nor_touches_the_users() {
    let repo = TestRepo::unconfigured();
    repo.write("draft.pdf", "mine");
    let gate = "test -f draft.pdf && echo new | tee slides.pdf >draft.pdf; rm src/base.txt";
    let said = repo.out(&format!("ralph-git install --gate test='{gate}'"));
    assert_mentions(&said, &["git does not ignore: slides.pdf"]);
    assert_eq!(repo.out("git status --short | xargs"), "?? draft.pdf ?? ralph-git.toml");
    assert_eq!(repo.read("draft.pdf"), "mine");
}

#[test]
fn the_hint_fits_the_failure() {
    for (output, is_installed, hint) in [
        ("sh: 1: eslint: not found", false, "install the dependencies: (cd web && npm ci)"),
        ("sh: 1: eslint: not found", true, "install the dependencies: (cd web && npm ci)"),
        ("sh: 1: npm: not found", false, "install npm"),
        ("connect ECONNREFUSED", true, "start the server"),
        ("3 problems (3 errors)", true, "allow today's 3"),
    ] {
        let repo = TestRepo::unconfigured();
        tool(&repo, "npm", &format!("echo '{output}'; exit 1"));
        let package = r#"{"scripts": {"lint": "eslint ."}, "devDependencies": {"eslint": "9"}}"#;
        repo.write("web/package.json", package);
        repo.write("web/package-lock.json", "{}");
        repo.write(".gitignore", "node_modules");
        if is_installed {
            repo.write("web/node_modules/other", "");
        }
        let said = repo.out(&with_tools("ralph-git install"));
        assert_mentions(&said, &[hint]);
        assert_eq!(said.contains("metric ="), output.contains("problems"), "{said}");
    }
}

#[test]
fn composers_autoloader_leads_to_the_private_checkout() {
    let repo = TestRepo::unconfigured();
    repo.write(".gitignore", "vendor");
    // As PHP does, this follows links before it looks for the project.
    let autoloader = r#"! grep -r BROKEN "$(dirname "$(realpath "$0")")/../../src""#;
    repo.write("vendor/composer/autoload_real.php", autoloader);
    let said = repo.out("ralph-git install --gate test='sh vendor/composer/autoload_real.php'");
    repo.sh(&format!("git add .gitignore && {}", said.lines().last().unwrap()));
    repo.sh("echo BROKEN >src/base.txt && git add src && echo fixed >src/base.txt");
    assert_mentions(&repo.refused("git commit -m Break"), &["BROKEN"]);
}
