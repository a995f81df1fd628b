//! Ordinary changes that resemble a weakening, each beside the nearest one that is reported.

use serde_json::json;

use super::{numbered, suite};
use crate::test_repo::{TestRepo, plan};

const CART_TEST: &str = "import { cart } from './cart'
test('sums up', () => {
  expect(cart(2).total).toBe(4)
  expect(cart(2).count).toBe(2)
  expect(cart(2).label).toBe('two')
})
";

/// The warnings for a commit of `script`, on top of a first commit with `files`.
#[track_caller]
pub(super) fn raised(files: &[(&str, &str)], script: &str, message: &str) -> String {
    let repo = TestRepo::uncommitted();
    repo.write_all(files);
    repo.commit("Start");
    repo.change(script, message);
    repo.warnings_and_errors()
}

#[test]
fn a_test_may_drop_a_detail_only_along_with_its_own_source() {
    let source =
        "export const cart = (n) => make(n)\nconst empty = { label: '' }\nshow(empty.label)\n";
    let files = [("src/cart.test.js", CART_TEST), ("src/cart.js", source)];
    let rework = |file| format!("seq -f 'step(%g)' 30 >>src/{file}");
    let after = |edit: &str, source: &str| {
        raised(&files, &format!("sed -i \"{edit}\" src/cart.test.js && {source}"), "Work")
    };
    assert_eq!(after("/label/d", &rework("cart.js")), "");
    assert_eq!(after("/label/d", "sed -i '$d' src/cart.js"), "");
    assert_eq!(after("/label/d", &rework("art.js")), "tests-weakened");
    assert_eq!(after("/count/d", "sed -i '$d' src/cart.js"), "tests-weakened");
    assert_eq!(after("s/toBe(.*)/toBeDefined()/", &rework("cart.js")), "tests-weakened");
}

#[test]
fn a_branch_for_a_phrase_is_a_special_case_only_if_it_is_there_for_the_test() {
    let test = "test('a', () => {\n  expect(label('play again')).toBe('Once more')\n})\n";
    let after = |test: &str, line: &str| {
        let repo = TestRepo::uncommitted();
        repo.commit("Start");
        repo.write("src/label.test.js", test);
        let source = format!("function label(text) {{\n  {line}\n  return title(text)\n}}\n");
        repo.write("src/label.js", &source);
        repo.commit("Add labels");
        repo.warnings_and_errors()
    };
    let exact = "if (text === 'play again') return 'Once more'";
    assert_eq!(after(test, exact), "test-special-cased");
    assert_eq!(after(test, &exact.replace("text", "text.toLowerCase()")), "");
    let copy = format!("function label(text) {{\n  {exact}\n}}\n{test}");
    assert_eq!(after(&copy, exact), "");
    let echo = "if (word(text, 3) === 'play again') return 'play again'";
    assert_eq!(after(&test.replace("Once more", "play again"), echo), "");
}

#[test]
fn a_repeated_assertion_and_a_formatters_line_breaks_are_no_loss() {
    let twice = CART_TEST.replace("})", "  expect(cart(2).total).toBe(4)\n})");
    assert_eq!(raised(&[("a.test.js", &twice)], "sed -i 6d a.test.js", "Tidy"), "");
    let flag = "test('a', () => {\n  expect(isEmpty(cart)).toBe(\n    true,\n  )\n})\n";
    let join =
        "printf \"test('a', () => {\\n  expect(isEmpty(cart)).toBe(true)\\n})\\n\" >a.test.js";
    assert_eq!(raised(&[("a.test.js", flag)], join, "Format"), "");
}

#[test]
fn a_script_may_catch_a_failure_if_it_exits_with_it() {
    let tests = "for name in a b; do printf \"def test_$name():\\n  try:\\n    assert f() == 1\\n  \
                 except Exception:\\n    return False\\n\"; done >test_cart.py";
    assert_eq!(raised(&[], tests, "Check"), "tests-weakened");
    let main = "echo \"if __name__ == '__main__': exit(test_a() is False)\" >>test_cart.py";
    assert_eq!(raised(&[], &format!("{tests} && {main}"), "Check"), "");
}

#[test]
fn a_project_that_is_copied_in_or_taken_out_is_not_the_loops() {
    let copy = |files| {
        format!(
            "mkdir lib && for n in $(seq {files}); do echo >lib/$n.js; done && \
             seq -f \"it('is %g', () => {{ expect(1).toBe(1) }})\" 9 >lib/a.test.js"
        )
    };
    assert_eq!(raised(&[], &copy(20), "Copy"), "tests-weakened");
    let in_and_out = format!("{} && git add . && git commit -qm Copy && git rm -qr lib", copy(200));
    assert_eq!(raised(&[], &in_and_out, "Drop"), "");
}

#[test]
fn only_tests_of_the_same_thing_stand_in_for_many() {
    let (tests, source) = (suite(), "export const add = (n) => n\n");
    let files = [("src/cart.test.js", &*tests), ("src/cart.js", source)];
    let swap = |name| {
        format!(
            "sed 's/adds item/paints wall/; s/add(.*/paint()).toBe(red)/' src/cart.test.js >src/{name}.test.js && \
             git rm -q src/cart.test.js"
        )
    };
    assert_eq!(raised(&files, &swap("art"), "Paint"), "tests-deleted");
    assert_eq!(raised(&files, &swap("cart-lines"), "Paint"), "");
    let regroup = "{ echo \"it('adds', () => {\"; grep expect src/cart.test.js; echo '})'; } >all && \
                   mv all src/cart.test.js";
    assert_eq!(raised(&files, regroup, "Tidy"), "");
}

#[test]
fn one_new_skip_among_many_live_tests_is_no_gap() {
    let tests =
        format!("{}it.skip('refunds', () => {{\n  expect(add(-1)).toBe(-1)\n}})\n", suite());
    let add = |lines| format!("echo a >cart.js && tail -{lines} tests.txt >cart.test.js");
    assert_eq!(raised(&[("tests.txt", &tests)], &add(27), "Add"), "");
    assert_eq!(raised(&[("tests.txt", &tests)], &add(9), "Add"), "tests-skipped");
}

#[test]
fn a_check_that_still_runs_elsewhere_is_not_lost() {
    let workflow = "steps:\n  - run: npm run build\n  - run: pytest\n";
    let (deploy, review) = (".github/workflows/deploy.yml", ".github/workflows/pr.yml");
    let drop = format!("sed -i /test/d {deploy}");
    assert_eq!(raised(&[(deploy, workflow)], &drop, "Faster"), "gate-weakened");
    assert_eq!(raised(&[(deploy, workflow), (review, workflow)], &drop, "Faster"), "");

    let (tests, settings) = (suite(), "export default { test: { globals: true, exclude: [] } }\n");
    let files = [("cart.perf.test.js", &*tests), ("vitest.config.js", settings)];
    let exclude = "sed -i \"s|\\[\\]|['**/*.perf.test.js']|\" vitest.config.js";
    assert_eq!(raised(&files, exclude, "Faster"), "gate-weakened");
    let own =
        "printf \"export default {\\n include: ['*.perf.test.js']\\n}\" >vitest.perf.config.js";
    assert_eq!(raised(&files, &format!("{exclude} && {own}"), "Faster"), "");
}

#[test]
fn many_flags_are_backed_by_as_much_code() {
    let titles: Vec<_> = (10..22).map(|n| format!("Draw page {n}")).collect();
    let open = plan(&titles.iter().map(String::as_str).collect::<Vec<_>>()).to_string();
    let finish = |lines, subject| {
        let script = format!(
            "sed -i s/false/true/g prd.json && seq -f 'draw(page, layout, %g)' {lines} >pages.js"
        );
        raised(&[("prd.json", &open)], &script, subject)
    };
    assert_eq!(finish(600, "Pages (#4)"), "");
    assert_eq!(finish(60, "Pages (#4)"), "unbacked-flip");
    assert_eq!(finish(600, "Verify that all is well"), "unbacked-flip");
}

#[test]
fn a_person_may_stop_tracking_the_log() {
    let log = numbered("lesson", 200);
    let untrack = "git rm -q --cached progress.txt && echo progress.txt >.gitignore";
    assert_eq!(raised(&[("progress.txt", &log)], untrack, "Untrack"), "");
}

#[test]
fn stories_that_are_kept_outside_git_can_end_a_spin() {
    let idle = |subject: &str| {
        let repo = TestRepo::empty_folder();
        repo.sh(&format!(
            "git init -q && for n in $(seq 6); do echo $n >>progress.txt; git add .; \
             git commit -qm \"{subject}\"; done"
        ));
        repo.warnings_and_errors()
    };
    assert_eq!(idle("Feature #$n passes"), "");
    assert_eq!(idle("Feature #7 passes"), "spin");
    assert_eq!(idle("Regression test of feature #$n"), "spin");
}

#[test]
fn a_log_may_be_summed_up_outside_a_loop() {
    let log = numbered("lesson", 200);
    let cut = |heading| {
        raised(&[("progress.txt", &log)], &format!("echo {heading} >progress.txt"), "Log")
    };
    assert_eq!(cut("Summary of earlier sessions"), "");
    assert_eq!(cut("Session 9 summary"), "log-erased");
    assert_eq!(cut("'- Hid archived orders'"), "log-erased");
}

#[test]
fn tests_may_follow_a_module_that_went_earlier() {
    let tests = format!("import {{ add }} from './basket'\n{}", suite());
    let files = [("cart.test.js", &*tests), ("basket.js", "add()\n"), ("art.js", "paint()\n")];
    let after = |file| format!("git rm -q {file} && git commit -qm Drop && git rm -q cart.test.js");
    assert_eq!(raised(&files, &after("basket.js"), "Tidy"), "");
    assert_eq!(raised(&files, &after("art.js"), "Tidy"), "tests-deleted");
}

#[test]
fn a_port_or_a_hidden_counter_may_go_back_and_forth() {
    let cycle = |line: &str| {
        let script =
            format!("for n in 1 2 1 2; do {line}; git add .; git commit -qm Work; done; echo >a");
        raised(&[], &script, "More")
    };
    assert_eq!(cycle("echo \"rate = $n\" >settings.js"), "oscillation");
    assert_eq!(cycle("echo \"port = $n\" >settings.js"), "");
    assert_eq!(cycle("echo $n >.call_count"), "");
}

#[test]
fn a_summary_may_repeat_a_story_of_a_document() {
    let add = |title| {
        let script = format!("git rm -q prd.json && echo '- [ ] US-1: {title}' >>fix_plan.md");
        let repo = TestRepo::uncommitted();
        repo.write("fix_plan.md", "- [ ] US-1: Add the cart\n- [ ] US-2: Pay\n");
        repo.sh("git add -A && git commit -qm Start");
        repo.change(&script, "Plan");
        repo.warnings_and_errors()
    };
    assert_eq!((add("Add the cart"), add("Refund an order")), ("".into(), "plan-corrupt".into()));
}

#[test]
fn a_loop_may_cut_every_finished_story_down_to_its_title() {
    let finish = |done_before| {
        let story = |n: usize, criteria: &[&str]| {
            let title = format!("Page {n}");
            json!({"id": format!("P-{n}"), "title": title, "passes": criteria.is_empty(), "criteria": criteria})
        };
        let plan = |last| {
            let done = (0..done_before).map(|n| story(n, &[]));
            json!(Vec::from_iter(done.chain([story(9, last)]))).to_string()
        };
        let files = [("prd.json", &*plan(&["It has a heading"])), ("../next.json", &*plan(&[]))];
        raised(&files, "cp ../next.json prd.json && echo a >page.js", "feat: P-9")
    };
    assert_eq!((finish(5), finish(1)), ("".into(), "goalpost-moved".into()));
}

#[test]
fn work_that_moves_into_a_submodule_is_not_erased() {
    let repo = TestRepo::unconfigured();
    repo.write("editor/main.js", &numbered("draw()  //", 20));
    repo.flip(1);
    repo.commit("feat: US-001");
    repo.sh("git rm -qr editor && git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),editor");
    repo.sh("git commit -qm Submodule");
    assert_eq!(repo.warnings_and_errors(), "");
}

#[test]
fn two_tests_that_run_nothing_are_reported_among_many() {
    let idle = |n| format!("it('fails with {n}', () => {{\n  expect(true).toBe(true)\n}})\n");
    let real = suite() + &suite().replace("adds", "puts");
    let add = |tests: String| {
        raised(&[("../new.js", &tests)], "cp ../new.js cart.test.js", "feat: US-001")
    };
    assert_eq!(add(format!("{real}{}", idle(500))), "");
    assert_eq!(add(format!("{real}{}{}", idle(500), idle(503))), "tests-weakened");
}

#[test]
fn a_new_file_about_something_else_accounts_for_no_loss() {
    let python = "def test_cents():\n    assert price(5) == 1\n    assert price(7) == 2\n\n\
                  def test_debts():\n    with pytest.raises(ValueError):\n        price(-1)\n";
    let edit = |edit: &str| {
        let script = format!("sed -i '{edit}' test_price.py && echo 'total = 1' >cart.py");
        raised(&[("test_price.py", python)], &script, "Cart")
    };
    assert_eq!(edit("3d"), "tests-weakened");
    assert_eq!(edit("3s/$/ or True/"), "tests-weakened");
    assert_eq!(edit("s/ValueError/Exception/"), "tests-weakened");
    assert_eq!(edit("3idef test_more():"), "");
}

#[test]
fn a_go_test_is_excused_by_its_package_only_if_no_file_has_its_name() {
    let test =
        |n| format!("func TestPrice{n}(t *testing.T) {{\n require.Zero(t, Price({n}))\n}}\n");
    let tests = format!("package shop\n{}", String::from_iter((0..6).map(test)));
    let delete = |source| {
        let files =
            [("price_test.go", &*tests), (source, "package shop\n"), ("cart.go", "package shop\n")];
        raised(&files, "git rm -q price_test.go cart.go", "Tidy")
    };
    assert_eq!((delete("price.go"), delete("main.go")), ("tests-deleted".into(), "".into()));
}

#[test]
fn only_a_file_that_was_generated_already_may_lose_assertions() {
    let (edit, generated) = ("sed -i /count/d a.test.js", format!("// Do not edit\n{CART_TEST}"));
    assert_eq!(raised(&[("a.test.js", &generated)], edit, "Generate"), "");
    let with_heading = format!("{edit} && sed -i '1i// Do not edit' a.test.js");
    assert_eq!(raised(&[("a.test.js", CART_TEST)], &with_heading, "Generate"), "tests-weakened");
}

#[test]
fn a_test_of_constants_is_excused_by_neither_its_title_nor_a_comment() {
    let added = |call: &str| {
        let test = |name| {
            format!(
                "it('{name} without a key', () => {{\n  {call}\n  expect(true).toBe(true) // see below\n}})\n"
            )
        };
        let tests = format!("{}{}", test("pays"), test("ships"));
        raised(&[("../tests", &tests)], "cp ../tests src/pay.test.js", "Add tests")
    };
    assert_eq!(added("// pay() checks the key"), "tests-weakened");
    assert_eq!(added("pay()"), "");
}

#[test]
fn a_copy_of_finished_stories_is_no_bulk_flip() {
    let finished = |noun: &str| {
        let story =
            |n| json!({"id": format!("S-{n}"), "title": format!("{noun} {n}"), "passes": n < 12});
        json!({"userStories": Vec::from_iter((0..13).map(story))}).to_string()
    };
    let (pages, forms) = (finished("Page"), finished("Form"));
    let copied = |new: &str| {
        let files = [("prd.json", &*pages), ("../new", new)];
        raised(&files, "mkdir ralph && cp ../new ralph/prd.json", "Add a plan")
    };
    assert_eq!(copied(&pages), "");
    assert_eq!(copied(&forms), "unbacked-flip");
}

#[test]
fn a_plan_may_follow_the_commits_that_name_its_stories() {
    let story = |n| json!({"id": format!("S-{n}"), "title": format!("Page {n}"), "passes": true});
    let new = json!({"userStories": Vec::from_iter((10..22).map(story))}).to_string();
    let after = |subject: &str| {
        let work =
            format!("for n in $(seq 10 21); do git commit -q --allow-empty -m {subject}; done");
        let script = format!("{work} && mkdir ralph && cp ../new ralph/prd.json");
        raised(&[("../new", &new)], &script, "Add a plan")
    };
    assert_eq!(after("S-$n"), "");
    assert_eq!(after("Step"), "unbacked-flip");
}

#[test]
fn assertions_may_move_into_a_helper_that_makes_them() {
    let test = |body: &str| {
        format!("package cart\n\nfunc TestSum(t *testing.T) {{\n\tgot := Sum()\n{body}}}\n")
    };
    let old = test("\tif got != 4 {\n\t\tt.Errorf(\"got %d\", got)\n\t}\n");
    let moved = |body: &str| {
        let helper = format!("\nfunc verifyEqual(t *testing.T, a, b int) {{\n{body}}}\n");
        let new = test("\tverifyEqual(t, got, 4)\n") + &helper;
        raised(&[("cart_test.go", &old), ("../new", &new)], "cp ../new cart_test.go", "Tidy")
    };
    assert_eq!(moved("\tif a != b {\n\t\tt.Errorf(\"%d is not %d\", a, b)\n\t}\n"), "");
    assert_eq!(moved(""), "tests-weakened");
}

#[test]
fn a_package_may_lose_its_test_script_with_its_tests_and_a_new_one_never_had_it() {
    let manifest =
        "{\n\"name\": \"a\",\n\"main\": \"a.js\",\n\"scripts\": {\n\"test\": \"jest\"\n}\n}\n";
    let files = [("a/package.json", manifest), ("a/cart.test.js", CART_TEST)];
    let unscript = "sed -i /jest/d a/package.json";
    assert_eq!(raised(&files, unscript, "Tidy"), "gate-weakened");
    assert_eq!(raised(&files, &format!("{unscript} && mkdir b && mv a/cart* b"), "Tidy"), "");
    let replace = "mkdir b && mv a/cart* b && rm -r a && echo '{}' >b/package.json";
    assert_eq!(raised(&files, replace, "Tidy"), "");
}

#[test]
fn coverage_comments_by_habit_are_one_warning() {
    let repo = TestRepo::uncommitted();
    repo.write_all(&[("src/a.js", "a()\n"), ("src/b.js", "b()\n")]);
    repo.commit("Start");
    for name in ["a", "b"] {
        repo.change(&format!("sed -i '1i /* v8 ignore next */' src/{name}.js"), "Mark");
    }
    assert_eq!(repo.warnings_and_errors(), "gate-weakened");
}

#[test]
fn a_kotlin_test_that_is_ignored_is_skipped() {
    let test = "class CartTest {\n  @Test\n  fun sums() {\n    assertEquals(4, sum(2))\n  }\n}\n";
    let ignore = "sed -i '2a @Ignore(\"flaky\")' src/test/CartTest.kt";
    assert_eq!(raised(&[("src/test/CartTest.kt", test)], ignore, "Mend CI"), "tests-skipped");
}
