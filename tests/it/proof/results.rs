//! Which result each kind of work gets.

use super::*;
use crate::test_repo::assert_mentions;

#[track_caller]
fn assert_result(files: &[File], proof: &str, reason: &str) {
    let repo = shop("record");
    assert_eq!(repo.prove(1, files), proof, "{}", repo.reason(1));
    assert_mentions(&repo.reason(1), &[reason]);
    repo.assert_clean();
}

fn cart_test(body: &str) -> String {
    format!("import os, pathlib\nimport shop.cart as cart\n\ndef test_total():\n{body}\n")
}

#[test]
fn a_test_that_needs_the_work_proves_it() {
    let repo = shop("require");
    assert_eq!(repo.prove(1, &[CART, CART_TEST]), "proven");
    assert_eq!(repo.trailer("Ralph-Proof"), "US-001=proven");
    assert_eq!(repo.trailer("Ralph-Proof-Tests"), "US-001=tests/test_cart.py::test_total");
    assert_eq!((repo.read(CART.0), repo.proof(2)), (CART.1.into(), "null".into()));
}

#[test]
fn a_test_that_needs_only_the_name_is_weak() {
    for body in [
        "    cart.total([1])",
        "    assert callable(cart.total)",
        "    cart.total = lambda _: 3\n    assert cart.total([1, 2]) == 3",
        "    try:\n        assert cart.total([1, 2]) == 3\n    except Exception:\n        pass",
        "    cart.total([1]).real",
    ] {
        assert_result(&[CART, (CART_TEST.0, &cart_test(body))], "weak", "test_total");
    }
}

#[test]
fn a_test_that_only_opens_a_new_data_file_is_weak() {
    let open = "    prices = eval(open('samples/prices.json').read())\n";
    for (rest, proof) in [
        ("    cart.total(prices)", "weak"),
        ("    assert cart.total(prices) != 0", "weak"),
        ("    assert cart.total(prices) == 3", "proven"),
        ("    assert prices == [1, 2]", "proven"),
    ] {
        let test = cart_test(&format!("{open}{rest}"));
        let files = [CART, ("samples/prices.json", "[1, 2]"), (CART_TEST.0, &test)];
        assert_eq!(shop("record").prove(1, &files), proof, "{rest}");
    }
}

#[test]
fn documents_and_tests_are_no_code_and_all_else_is_source() {
    assert_result(&[("docs/cart.md", "# Cart\n")], "no-code", "only documents");
    assert_result(&[("tests/test_more.py", PRICE_TEST)], "no-code", "only documents");
    for path in ["schema.sql", "Dockerfile", "requirements.txt", "shop/style.css"] {
        assert_result(&[(path, "x\n")], "untested", "no test");
    }
    assert_result(&[], "untested", "no commit holds");
}

#[test]
fn a_test_of_a_data_file_or_a_schema_counts() {
    let test = "def test_sql():\n    assert 'total' in open('schema.sql').read()\n";
    assert_result(&[("schema.sql", "total\n"), ("tests/test_sql.py", test)], "proven", "");
    let schema = ("shop/cart.py", "LIMITS = {'lines': 20}\n");
    let test =
        "from shop.cart import LIMITS\n\ndef test_limit():\n    assert LIMITS['lines'] == 20\n";
    assert_result(&[schema, (CART_TEST.0, test)], "proven", "");
    let test = "from shop.cart import LIMITS\n\ndef test_limit():\n    assert True\n";
    assert_result(&[schema, (CART_TEST.0, test)], "weak", "test_limit");
}

#[test]
fn a_fix_is_proven_by_a_test_that_only_needs_it_not_to_crash() {
    let fixed = PRICE.replace("{cents /", "{(cents or 0) /");
    let test = format!("{PRICE_TEST}\ndef test_nothing():\n    price(None)\n");
    assert_result(&[("shop/price.py", &fixed), ("tests/test_price.py", &test)], "proven", "");
}

#[test]
fn a_flaky_test_proves_nothing() {
    let count =
        "    log = pathlib.Path(os.environ['HOME'], 'count')\n    log.open('a').write('x')\n";
    for (condition, proof) in [("% 2 == 1", "weak"), ("== 1", "unknown"), ("!= 2", "weak")] {
        let test = cart_test(&format!("{count}    assert len(log.read_text()) {condition}"));
        assert_result(&[CART, (CART_TEST.0, &test)], proof, "test_total");
    }
}

#[test]
fn tests_that_do_not_run_leave_it_unknown() {
    let skipped = format!("{}\ntest_total.skip = True\n", CART_TEST.1);
    assert_result(&[CART, (CART_TEST.0, &skipped)], "unknown", "skips");
    assert_result(&[CART, ("e2e/test_cart.py", CART_TEST.1)], "unknown", "e2e/test_cart.py");
}

#[test]
fn a_test_that_passes_only_in_the_working_tree_is_unknown() {
    let repo = shop("require");
    let body = format!("    assert cart.total([1]) == 1 and os.getcwd() == {:?}", repo.dir);
    assert_eq!(repo.prove(1, &[CART, (CART_TEST.0, &cart_test(&body))]), "unknown");
    assert_mentions(&repo.reason(1), &["only in the private checkout"]);
}

#[test]
fn the_work_is_taken_from_history_and_not_from_the_commit_with_the_flag() {
    let repo = shop("require");
    repo.write_all(&[CART, CART_TEST]);
    repo.commit_with(IN_LOOP, "feat: US-001 - Add the cart");
    repo.flip(1);
    let said =
        repo.refuse_story(2, &[("shop/badge.py", "def badge(count):\n    return str(count)\n")]);
    assert_mentions(&said, &["story US-002 is not proven (untested)"]);
    repo.set(2, "passes", false);
    repo.commit_with(IN_LOOP, "wip: US-002");
    assert_eq!(repo.proof(1), "proven");
}

#[test]
fn work_that_later_work_rewrote_is_unknown() {
    let repo = shop("require");
    repo.write_all(&[CART, CART_TEST]);
    repo.commit_with(IN_LOOP, "feat: US-001 - Add the cart");
    repo.write(CART.0, "def total(prices):\n    return sum(prices, 0)\n");
    repo.commit_with(IN_LOOP, "wip: US-002");
    assert_eq!(repo.prove(1, &[]), "unknown");
    assert_mentions(&repo.reason(1), &["later work changed shop/cart.py"]);
}

#[test]
fn stories_that_share_their_work_share_its_result() {
    let repo = shop("require");
    repo.write_all(&[CART, CART_TEST]);
    repo.flip(1);
    repo.flip(2);
    repo.flip(3);
    repo.commit_with(IN_LOOP, "feat: US-001 through US-003");
    assert_eq!(repo.trailer("Ralph-Proof"), "US-001=proven US-002=proven US-003=proven");
    assert_mentions(&repo.reason(2), &["shared by US-001, US-002"]);
}

#[test]
fn a_check_counts_only_if_it_is_older_than_the_work() {
    let real = "python3 -BSc 'from shop.cart import total; assert total([1]) == 1'";
    for (check, is_older, proof) in [
        (real, true, "proven"),
        (real, false, "untested"),
        ("grep -q total shop/cart.py", true, "weak"),
        // Like a linter, it objects to an empty body and not to the absence of the work.
        ("[ ! -f shop/cart.py ] || grep -q sum shop/cart.py", true, "weak"),
    ] {
        let repo = shop("record");
        repo.set(1, "check", check);
        is_older.then(|| repo.commit("Give the cart a check"));
        assert_eq!(repo.prove(1, &[CART]), proof, "{check}");
    }
}

#[test]
#[cfg(unix)]
fn a_check_that_cannot_be_run_without_the_work_proves_nothing() {
    let repo = TestRepo::uncommitted();
    repo.set(1, "check", "true");
    repo.sh(r#"ln -s "$PWD/src" linked"#);
    let repo = repo.start("proof = 'record'");
    repo.work(1);
    repo.sh("ralph-git story done US-001 && git commit -qm Done");
    assert_eq!(repo.proof(1), "unknown");
}

#[test]
fn a_failing_story_is_tried_again_each_time() {
    let repo = shop("record");
    let test = format!("import os\n{}    assert os.environ.get('KEY')\n", CART_TEST.1);
    repo.finish_without_hooks(1, &[CART, (CART_TEST.0, &test)]);
    assert_mentions(&repo.exits(1, "ralph-git prove").stdout, &["1 failing"]);
    assert_mentions(&repo.out("KEY=1 ralph-git prove"), &["1 proven"]);
}

#[test]
fn without_a_tests_gate_only_a_check_proves() {
    let repo = TestRepo::uncommitted();
    repo.set(1, "check", "grep -q step src/story1.txt");
    let repo = repo.start("proof = 'require'");
    repo.finish_with(IN_LOOP, 1);
    repo.finish_with(IN_LOOP, 2);
    assert_eq!([repo.proof(1), repo.proof(2)], ["proven", "unknown"]);
    assert_mentions(&repo.refuse_story(3, &[]), &["untested"]);
}

#[test]
fn an_editable_install_outside_the_project_does_not_hide_the_revert() {
    let repo = uncommitted_shop("require");
    repo.write("../site/shop.pth", &format!("{}/lib\n", repo.dir.display()));
    let python = repo.out("command -v python3");
    let site = "import site, os; site.addsitedir(os.environ['HOME'] + '/site')\n";
    repo.write("../run_tests.py", &(site.to_owned() + &repo.read("../run_tests.py")));
    let wrapper =
        format!("#!/bin/sh\n[ \"$1\" = -I ] && echo \"$HOME/site\" || exec '{python}' \"$@\"\n");
    repo.write("../bin/python3", &wrapper);
    repo.sh("chmod +x ../bin/python3");
    let repo = repo.open();
    let test = CART_TEST.1.replace("shop.cart", "cart");
    let files = [("lib/cart.py", CART.1), (CART_TEST.0, &test)];
    repo.sh(&format!("PATH=\"$HOME/bin:$PATH\"; {}", repo.prepare(IN_LOOP, 1, &files)));
    assert_eq!(repo.proof(1), "proven");
}

#[test]
fn a_story_that_gets_by_as_no_code_is_warned_of_unless_it_asks_for_none() {
    for (title, work, is_warned) in [
        (TITLES[0], ("README.md", "There is a cart.\n"), true),
        (TITLES[0], ("tests/test_more.py", PRICE_TEST), true),
        ("Document the cart", ("README.md", "There is a cart.\n"), false),
        ("Test the price", ("tests/test_more.py", PRICE_TEST), false),
    ] {
        let repo = uncommitted_shop("require");
        repo.set(1, "title", title);
        let repo = repo.open();
        let said = repo.sh(&repo.prepare(IN_LOOP, 1, &[work])).stderr;
        assert_eq!(repo.proof(1), "no-code");
        assert_eq!(said.contains("its work changes no source"), is_warned, "{title}: {said}");
    }
}

#[test]
fn a_rename_with_a_new_docstring_or_new_variables_is_weak() {
    let test = PRICE_TEST.replace("import price", "import taxed").replace(" price(", " taxed(");
    let renamed = PRICE.replace("price", "taxed");
    for source in [renamed.replace(":\n", ":\n    'With tax.'\n"), renamed.replace("cents", "net")]
    {
        assert_result(&[("shop/price.py", &source), ("tests/test_price.py", &test)], "weak", "");
    }
}

#[test]
fn a_stub_that_a_factory_makes_is_weak() {
    let source = "class Cart:\n    @classmethod\n    def new(cls):\n        return cls()\n\n    \
                  def save(self):\n        pass\n";
    let test = cart_test("    assert cart.Cart.new().save() is None");
    assert_result(&[(CART.0, source), (CART_TEST.0, &test)], "weak", "test_total");
}

#[test]
fn the_message_of_a_new_error_is_its_work() {
    let source = "class Gone(Exception):\n    def __init__(self, what):\n        \
                  super().__init__(f'{what} is gone')\n";
    let test = cart_test("    assert str(cart.Gone('pen')) == 'pen is gone'");
    assert_result(&[(CART.0, source), (CART_TEST.0, &test)], "proven", "");
}

#[test]
fn tests_that_need_another_gates_build_say_so() {
    let repo = uncommitted_shop("require");
    let build = "[[gate]]\nname = 'build'\nrun = 'mkdir -p dist && cp shop/*.py dist'\n";
    repo.write("ralph-git.toml", &format!("proof = 'require'\n{build}{GATE}"));
    repo.append(".gitignore", "dist/\n");
    let test = "import runpy\n\ndef test_total():\n    \
                assert runpy.run_path('dist/cart.py')['total']([1, 2]) == 3\n";
    let repo = repo.open();
    assert_eq!(repo.prove(1, &[CART, (CART_TEST.0, test)]), "unknown");
    assert_mentions(&repo.reason(1), &["need dist/", "build it first"]);
}

#[test]
fn a_proof_names_the_storys_tests_that_are_skipped() {
    let repo = shop("require");
    let test = format!(
        "{}\ndef test_none():\n    assert total([]) == 1\ntest_none.skip = 1\n",
        CART_TEST.1
    );
    assert_eq!(repo.prove(1, &[CART, (CART_TEST.0, &test)]), "proven");
    assert_mentions(&repo.reason(1), &["the runner skips tests/test_cart.py::test_none"]);
}

#[test]
fn a_declaration_that_is_only_a_name_proves_nothing() {
    let bare = [
        ("class Cart:\n    pass\n", "cart.Cart.__name__ == 'Cart'"),
        ("rate = None\n", "cart.rate is None"),
    ];
    for (source, check) in bare {
        let test = cart_test(&format!("    assert {check}"));
        assert_result(&[(CART.0, source), (CART_TEST.0, &test)], "weak", "names that are empty");
    }
}

#[test]
fn a_test_that_needed_a_retry_proves_nothing() {
    let repo = uncommitted_shop("record");
    repo.append("ralph-git.toml", "retries = 1\n");
    let repo = repo.open();
    let body = "    seen = pathlib.Path(os.environ['HOME'], 'seen')\n    was_seen = seen.exists()\n    \
                seen.touch()\n    assert was_seen and cart.total([1]) == 1";
    assert_eq!(repo.prove(1, &[CART, (CART_TEST.0, &cart_test(body))]), "unknown");
    assert_mentions(&repo.reason(1), &["test_total failed once"]);
}
