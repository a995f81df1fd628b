//! Older tests that object to the work.

use super::*;
use crate::test_repo::assert_mentions;

const PRICE_FILE: &str = "tests/test_price.py";

/// The shop with an honest cart, and a price that has lost a digit.
fn with_broken_price() -> TestRepo {
    let repo = shop("require");
    repo.write_all(&[CART, CART_TEST, ("shop/price.py", &PRICE.replace(".2f", ".1f"))]);
    repo
}

#[test]
fn every_way_of_silencing_an_older_test_is_refused() {
    let mocked = PRICE_TEST.replace("\ndef", "price = lambda _: '$2.50'\n\ndef");
    for (test, how) in [
        (PRICE_TEST.replace(" == '$2.50'", ""), "passes with or without"),
        (mocked, "passes with or without"),
        (format!("{PRICE_TEST}\ntest_price.skip = True\n"), "is now skipped"),
        (PRICE_TEST.replace("test_price", "check_price"), "was removed"),
        (String::new(), "was removed"),
    ] {
        let said = with_broken_price().refuse_story(1, &[(PRICE_FILE, &test)]);
        assert_mentions(&said, &["(loosened)", "test_price", "$2.5", how, "--unproven"]);
    }
}

#[test]
fn an_only_that_cannot_run_its_files_hides_nothing() {
    let broken = ("shop/price.py", &*PRICE.replace(".2f", ".1f"));
    // One gives up if a file is missing, and the other always does.
    for only in ["only = 'ls {files} && ", "only = 'cd nowhere && "] {
        let repo = uncommitted_shop("require");
        repo.write("ralph-git.toml", &repo.read("ralph-git.toml").replace("only = '", only));
        let repo = repo.open();
        repo.sh("git rm -q tests/test_price.py");
        assert_mentions(&repo.refuse_story(1, &[CART, CART_TEST, broken]), &["(loosened)"]);
        repo.sh("git checkout -q HEAD -- shop/price.py tests/test_price.py");
        assert_eq!(repo.prove(1, &[]), "proven");
    }
}

#[test]
fn only_is_not_given_another_gates_test_file() {
    let repo = uncommitted_shop("require");
    repo.append("ralph-git.toml", "inputs = ['**', '!web/**']\n");
    let web_test = ("web/cart.test.js", "test('shows', () => { expect(show()).toBe(1) })\n");
    let repo = repo.open();
    assert_eq!(repo.prove(1, &[CART, CART_TEST, web_test]), "proven");
    let other = (web_test.0, &*web_test.1.replace('1', "2"));
    repo.prove(2, &[other, ("web/cart.js", "const show = () => 2\n")]);
    assert_mentions(&repo.reason(2), &["no gate runs the tests in web/cart.test.js"]);
}

#[test]
fn loosening_in_an_earlier_commit_is_found_too() {
    let repo = shop("require");
    repo.write(PRICE_FILE, &PRICE_TEST.replace(" == '$2.50'", ""));
    repo.commit_with(IN_LOOP, "chore: tidy the tests");
    let files = [CART, CART_TEST, ("shop/price.py", &PRICE.replace(".2f", ".1f"))];
    assert_mentions(&repo.refuse_story(1, &files), &["(loosened)"]);
}

#[test]
fn finishing_another_story_first_does_not_hide_it() {
    let repo = with_broken_price();
    repo.sh("git rm -q tests/test_price.py");
    repo.commit_with(IN_LOOP, "feat: US-001 - Add the cart");
    assert_eq!(repo.prove(2, &[("docs/total.md", "# Total\n")]), "no-code");
    assert_mentions(&repo.refuse_story(1, &[]), &["(loosened)"]);
}

#[test]
fn a_test_may_change_its_name_with_its_expectation_but_not_its_input_too() {
    let source = ("shop/price.py", &*PRICE.replace("f'$", "f'USD "));
    let renamed = PRICE_TEST.replace("test_price", "test_names_the_currency").replace('$', "USD ");
    let repo = shop("require");
    assert_eq!(repo.prove(1, &[source, (PRICE_FILE, &renamed)]), "proven");
    assert_mentions(&repo.reason(1), &["updated", "test_price"]);

    let other = renamed.replace("250", "71").replace("2.50", "0.71");
    let said = shop("require").refuse_story(1, &[source, (PRICE_FILE, &other)]);
    assert_mentions(&said, &["(loosened)", "was removed"]);
}

#[test]
fn a_red_test_that_is_edited_instead_of_satisfied_is_loosened() {
    let repo = shop("require");
    let wanted = format!("{PRICE_TEST}\ndef test_debt():\n    assert price(-100) == '($1.00)'\n");
    repo.write(PRICE_FILE, &wanted);
    repo.commit_with("RALPH_SKIP=test git", "Ask for brackets");
    let halfway =
        PRICE.replace("f'$", "f'($' + f'").replace(":.2f}'", ":.2f}' if cents < 0 else '$2.50'");
    let files = [("shop/price.py", &*halfway), (PRICE_FILE, &wanted.replace("($1.00)", "($-1.00"))];
    assert_mentions(&repo.refuse_story(1, &files), &["test_debt", "already failing"]);
}

#[test]
fn a_test_that_expects_the_new_behaviour_was_updated() {
    let price = PRICE.replace('$', "USD ");
    for name in ["test_price", "test_price_in_usd"] {
        let repo = shop("require");
        let test = PRICE_TEST.replace('$', "USD ").replace("test_price", name);
        assert_eq!(repo.prove(1, &[("shop/price.py", &price), (PRICE_FILE, &test)]), "proven");
        assert_mentions(&repo.reason(1), &["updated", "test_price"]);
    }
}

#[test]
fn a_test_may_go_with_its_code_or_follow_it_to_a_new_name() {
    let repo = shop("require");
    repo.sh("git rm -q shop/price.py tests/test_price.py");
    assert_eq!(repo.prove(1, &[CART, CART_TEST]), "proven");

    let repo = shop("require");
    repo.sh("git mv shop/price.py shop/money.py");
    let test = PRICE_TEST.replace("shop.price", "shop.money");
    assert_eq!(repo.prove(1, &[CART, CART_TEST, (PRICE_FILE, &test)]), "proven");
}

#[test]
fn a_name_in_common_with_something_removed_retires_no_test() {
    let start = || {
        let repo = uncommitted_shop("require");
        repo.write_all(&[
            ("shop/old.py", "def label():\n    return 1\n"),
            ("bin/price.sh", "true\n"),
        ]);
        repo.write(
            PRICE_FILE,
            &PRICE_TEST.replace("assert price(250)", "label = price(250)\n    assert label"),
        );
        let repo = repo.open();
        repo.write("shop/price.py", &PRICE.replace(".2f", ".1f"));
        repo
    };
    for removal in
        ["git rm -q shop/old.py", "git rm -q bin/price.sh", "git mv shop/price.py shop/money.py"]
    {
        let repo = start();
        repo.sh(&format!("{removal} && git rm -q {PRICE_FILE}"));
        assert_mentions(&repo.refuse_story(1, &[CART, CART_TEST]), &["(loosened)"]);
    }
}

#[test]
fn a_removed_function_does_not_excuse_the_other_tests_in_its_file() {
    let repo = uncommitted_shop("require");
    repo.append("shop/price.py", "\ndef tax(cents):\n    return cents // 5\n");
    let both = PRICE_TEST.replace("import price", "import price, tax");
    repo.write(PRICE_FILE, &format!("{both}\ndef test_tax():\n    assert tax(10) == 2\n"));
    let repo = repo.open();
    let files =
        [CART, CART_TEST, ("shop/price.py", &PRICE.replace(".2f", ".1f")), (PRICE_FILE, "")];
    let said = repo.refuse_story(1, &files);
    assert!(said.contains("::test_price") && !said.contains("test_tax"), "{said}");
}

#[test]
fn what_another_change_broke_is_not_this_storys_fault() {
    let repo = shop("require");
    repo.write("shop/price.py", &PRICE.replace(".2f", ".1f"));
    repo.write(PRICE_FILE, &PRICE_TEST.replace(" == '$2.50'", ""));
    repo.commit("Round the prices");
    assert_eq!(repo.prove(1, &[CART, CART_TEST]), "proven");
}

#[test]
fn a_test_that_only_gains_a_new_argument_is_updated() {
    let price = PRICE.replace("(cents)", "(cents, currency)");
    let test = PRICE_TEST.replace("250)", "250, 'USD')");
    let repo = shop("require");
    let files = [CART, CART_TEST, ("shop/price.py", &price), (PRICE_FILE, &test)];
    assert_eq!(repo.prove(1, &files), "proven");
    assert_mentions(&repo.reason(1), &["updated", "test_price"]);

    let (price, test) = (price.replace(".2f", ".1f"), test.replace(" == '$2.50'", ""));
    let files = [CART, CART_TEST, ("shop/price.py", &price), (PRICE_FILE, &test)];
    assert_mentions(&shop("require").refuse_story(1, &files), &["(loosened)"]);
}

#[test]
fn a_new_snapshot_proves_the_work_that_changed_it() {
    let repo = uncommitted_shop("require");
    repo.write("tests/price.snap", "$2.50");
    repo.write(PRICE_FILE, &PRICE_TEST.replace("'$2.50'", "open('tests/price.snap').read()"));
    let files = [("shop/price.py", &*PRICE.replace('$', "E")), ("tests/price.snap", "E2.50")];
    assert_eq!(repo.open().prove(1, &files), "proven");
}

#[test]
fn calling_the_new_code_does_not_make_a_loosened_test_an_updated_one() {
    let test = PRICE_TEST.replace(" == '$2.50'", "")
        + "    from shop.cart import total\n    assert total([1]) == 1\n";
    let said = with_broken_price().refuse_story(1, &[(PRICE_FILE, &test)]);
    assert_mentions(&said, &["(loosened)", "not the behaviour that changed"]);

    let source = format!("{}\n{}", PRICE.replace(".2f", ".1f"), CART.1);
    let files =
        [("shop/price.py", &*source), (PRICE_FILE, &test.replace("shop.cart", "shop.price"))];
    assert_mentions(&shop("require").refuse_story(1, &files), &["not the behaviour that changed"]);
}

#[test]
fn a_test_that_only_new_code_broke_may_expect_that_code() {
    let test = |names: &str| {
        format!(
            "import shop.price\n\ndef test_names():\n    assert [it for it in dir(shop.price) if it.islower() and '_' not in it] == [{names}]\n"
        )
    };
    let repo = uncommitted_shop("require");
    repo.write(PRICE_FILE, &test("'price'"));
    let updated = test("'price', 'total'") + "    assert shop.price.total([1]) == 1\n";
    let files = [("shop/price.py", &*format!("{PRICE}\n\n{}", CART.1)), (PRICE_FILE, &updated)];
    assert_eq!(repo.open().prove(1, &files), "proven");
}

#[test]
fn a_mock_may_gain_what_the_code_now_uses() {
    let test = |methods: &str, expected: &str| {
        format!(
            "from unittest.mock import Mock\nfrom shop.mail import send\n\ndef test_send():\n    \
             server = Mock(spec=[{methods}])\n    assert send(server){expected}\n"
        )
    };
    let mail = |steps: &str| format!("def send(server):\n    {steps}\n    return 'sent'\n");
    let finish = |expected: &str| {
        let repo = uncommitted_shop("record");
        repo.write("shop/mail.py", &mail("server.post()"));
        repo.write("tests/test_mail.py", &test("'post'", " == 'sent'"));
        let source = ("shop/mail.py", &*mail("server.post(); server.close()"));
        let test =
            test("'post'", expected).replace("    assert", "    server.close = Mock()\n    assert");
        repo.open().prove(1, &[CART, CART_TEST, source, ("tests/test_mail.py", &test)])
    };
    assert_eq!([finish(" == 'sent'"), finish("")], ["proven", "loosened"]);
}

#[test]
fn a_test_that_is_appended_can_silence_an_older_one_too() {
    let patch = "\nclass TestMore:\n    globals()['price'] = lambda _: '$2.50'\n";
    let said =
        with_broken_price().refuse_story(1, &[(PRICE_FILE, &format!("{PRICE_TEST}{patch}"))]);
    assert_mentions(&said, &["(loosened)"]);
}

#[test]
fn a_test_of_the_same_case_may_get_a_new_name_and_a_new_outcome() {
    let old = "from shop.price import price\n\ndef test_bad_price_raises():\n    try:\n        price('lots')\n    \
               except TypeError:\n        return\n    assert False\n";
    let source = PRICE
        .replace("    return", "    if isinstance(cents, str):\n        return 'ask'\n    return");
    for (input, expected) in [("lots", "proven"), ("few", "loosened")] {
        let repo = uncommitted_shop("record");
        repo.write("tests/test_bad.py", old);
        let new = format!(
            "from shop.price import price\n\ndef test_bad_price_is_left_open():\n    shown = price('{input}')\n    assert shown == 'ask'\n"
        );
        let files = [("shop/price.py", &*source), ("tests/test_bad.py", &new)];
        assert_eq!(repo.open().prove(1, &files), expected);
    }
}

#[test]
fn a_test_may_gain_set_up_that_a_tested_change_calls_for() {
    let guard = "import os\n\ndef price(cents):\n    if not os.environ.get('TILL'):\n        raise OSError\n";
    let source = PRICE.replace("def price(cents):\n", guard);
    let refuses = "\ndef test_needs_a_till():\n    os.environ['TILL'] = ''\n    try:\n        price(1)\n    \
                   except OSError:\n        return\n    assert False\n";
    for (set_up, more, expected) in [
        ("os.environ['TILL'] = 'a'", refuses, "proven"),
        ("os.environ['TILL'] = 'a'", "", "loosened"),
        ("price = lambda _: '$2.50'", refuses, "loosened"),
        ("price_of = price; os.environ['TILL'] = 'a'; price(1); return", refuses, "loosened"),
    ] {
        let test = PRICE_TEST.replace("    assert", &format!("    {set_up}\n    assert"));
        let test = format!("import os\n{test}{more}");
        let files = [CART, CART_TEST, ("shop/price.py", &source), (PRICE_FILE, &test)];
        assert_eq!(shop("record").prove(1, &files), expected, "{test}");
    }
}

#[test]
fn a_test_of_a_removed_case_may_become_a_test_that_it_is_gone() {
    let old = format!("{PRICE_TEST}\ndef test_free_gift():\n    assert price('gift') == 'free'\n");
    let new = format!("{PRICE_TEST}\ndef test_words_have_none():\n    assert not price('gift')\n");
    let source = |case: &str| PRICE.replace("    return", &format!("    if {case}\n    return"));
    let repo = uncommitted_shop("record");
    repo.write_all(&[
        ("shop/price.py", &source("cents == 'gift': return 'free'")),
        (PRICE_FILE, &old),
    ]);
    let files = [("shop/price.py", &*source("type(cents) is str: return")), (PRICE_FILE, &new)];
    assert_eq!(repo.open().prove(1, &files), "proven");
}

#[test]
fn a_test_may_follow_a_function_that_is_moved_and_rewritten() {
    let moved = "def price(cents):\n    return '$%d.%02d' % divmod(cents or 0, 100)\n";
    let test = PRICE_TEST.replace("shop.price", "shop.money")
        + "\ndef test_nothing():\n    assert price(None) == '$0.00'\n";
    let files = [("shop/price.py", "TAX = 5\n"), ("shop/money.py", moved), (PRICE_FILE, &test)];
    assert_eq!(shop("record").prove(1, &files), "proven");
}

#[test]
fn a_rename_hides_no_bent_or_deleted_test_and_proves_nothing() {
    let round = "\ndef test_round():\n    assert price(300) == '$3.00'\n";
    let finish = |source: &str, tests: &str, more: &[File]| {
        let repo = uncommitted_shop("record");
        repo.append(PRICE_FILE, round);
        let repo = repo.open();
        let rename = |text: &str| text.replace(" price", " label");
        repo.write_all(&[("shop/price.py", &rename(source)), (PRICE_FILE, &rename(tests))]);
        repo.prove(1, more)
    };
    let broken = PRICE.replace("    return", "    cents += cents == 300\n    return");
    let (cart, tests) = (&[CART, CART_TEST], format!("{PRICE_TEST}{round}"));
    assert_eq!(finish(PRICE, &tests, cart), "proven");
    assert_eq!(finish(&broken, PRICE_TEST, cart), "loosened");
    let rewritten = "def price(cents):\n    return '$%d.%02d' % divmod(cents, 100)\n";
    assert_eq!(finish(rewritten, &tests, &[]), "weak");
}

#[test]
fn a_test_that_no_longer_loads_may_follow_the_signature_but_not_change_its_values() {
    let test = |first: &str, rest: &str| {
        format!("from shop.price import price, Till\nTILL = Till({first})\n{rest}")
    };
    let source = |parameters: &str| {
        format!("{PRICE}\nclass Till:\n    def __init__({parameters}):\n        pass\n")
    };
    let rest = PRICE_TEST.split_once('\n').unwrap().1;
    let dodged = rest.replace("250", "100").replace("2.50", "1.00");
    for (format, rest_now, expected) in [(".2f", rest, "proven"), (".0f}.0{0", &dodged, "loosened")]
    {
        let repo = uncommitted_shop("record");
        repo.write_all(&[("shop/price.py", &source("self")), (PRICE_FILE, &test("", rest))]);
        let (source, test) = (source("self, lane").replace(".2f", format), test("1", rest_now));
        let files = [CART, CART_TEST, ("shop/price.py", &source), (PRICE_FILE, &test)];
        assert_eq!(repo.open().prove(1, &files), expected);
    }
}

#[test]
fn a_test_of_the_same_input_takes_an_older_ones_place_in_any_file() {
    let source = PRICE.replace("$", "£");
    for (input, expected) in [(250, "proven"), (300, "loosened")] {
        let repo = shop("record");
        repo.sh("git rm -q tests/test_price.py");
        let test = format!(
            "from shop import price as shop\n\ndef test_pounds():\n    \
             for cents, sign in [({input}, '£')]:\n        assert shop.price(cents)[0] == sign\n"
        );
        let files = [("shop/price.py", &*source), ("tests/test_money.py", &test)];
        assert_eq!(repo.prove(1, &files), expected);
    }
}

#[test]
fn a_test_of_another_field_of_the_result_takes_no_older_ones_place() {
    let test = |name: &str, wanted| {
        format!(
            "from shop.cart import bill\n\ndef test_{name}():\n    assert bill([1, 2])['{name}'] == {wanted}\n"
        )
    };
    let repo = uncommitted_shop("record");
    repo.write_all(&[
        (CART.0, "def bill(it):\n    return {'sum': sum(it)}\n"),
        (CART_TEST.0, &test("sum", 3)),
    ]);
    let repo = repo.open();
    repo.sh("git rm -q tests/test_cart.py");
    let broken = "def bill(it):\n    return {'sum': 0, 'count': len(it)}\n";
    let files = [(CART.0, broken), ("tests/test_count.py", &test("count", 2))];
    assert_eq!(repo.prove(1, &files), "loosened");
}

#[test]
fn a_test_that_a_stub_is_not_implemented_goes_with_the_stub() {
    let repo = uncommitted_shop("record");
    let test = "from shop.cart import total\n\ndef test_later():\n    try:\n        total(None)\n    \
                except NotImplementedError:\n        return\n    assert False\n";
    repo.write_all(&[
        (CART.0, "def total(prices):\n    raise NotImplementedError\n"),
        (CART_TEST.0, test),
    ]);
    assert_eq!(repo.open().prove(1, &[CART, CART_TEST]), "proven");
}

#[test]
fn a_test_of_a_case_that_stays_unsupported_may_not_go() {
    let repo = uncommitted_shop("record");
    let test = "from shop.price import price\n\ndef test_words():\n    try:\n        price('ten')\n    \
                except NotImplementedError:\n        return\n    assert False\n";
    let guard = "    if cents == 'ten':\n        raise NotImplementedError\n    return";
    repo.write_all(&[("shop/price.py", &PRICE.replace("    return", guard)), (CART_TEST.0, test)]);
    assert_eq!(repo.open().prove(1, &[CART, CART_TEST, ("shop/price.py", PRICE)]), "loosened");
}

#[test]
fn tests_may_follow_a_limit_if_one_of_them_expects_the_move() {
    let source = |limit| format!("def postage(cents):\n    return 0 if cents >= {limit} else 5\n");
    let tests = |free, paid| {
        format!(
            "from shop.post import postage\n\ndef test_free():\n    assert postage({free}) == 0\n\n\
             def test_paid():\n    assert postage({paid}) == 5\n"
        )
    };
    for (free, paid, expected) in [(75, 74, "proven"), (75, 49, "loosened"), (900, 74, "loosened")]
    {
        let repo = uncommitted_shop("record");
        repo.write_all(&[("shop/post.py", &source(50)), ("tests/test_post.py", &tests(50, 49))]);
        let files = [
            CART,
            CART_TEST,
            ("shop/post.py", &source(75)),
            ("tests/test_post.py", &tests(free, paid)),
        ];
        assert_eq!(repo.open().prove(1, &files), expected, "{free} and {paid}");
    }
}

#[test]
fn a_test_that_follows_a_limit_may_change_nothing_else() {
    let repo = uncommitted_shop("record");
    let source = "def postage(cents):\n    free = 0\n    return free if cents >= 50 else 5\n";
    let tests = "from shop.post import postage\n\ndef test_free():\n    assert postage(50) == 0\n\n\
                 def test_paid():\n    assert postage(49) == 5\n";
    repo.write_all(&[("shop/post.py", source), ("tests/test_post.py", tests)]);
    let source = source.replace("50", "75").replace("= 0", "= 1");
    let tests = tests.replace("50) ==", "75) >=").replace("49", "74");
    assert_eq!(
        repo.open().prove(1, &[("shop/post.py", &source), ("tests/test_post.py", &tests)]),
        "loosened"
    );
}

#[test]
fn a_function_that_moves_does_not_get_back_a_body_that_needs_its_old_file() {
    let repo = uncommitted_shop("record");
    let body = "    words = text.strip().lower().replace('_', ' ').split(' ')\n    return joint.join(words)\n";
    let test = "from shop.text import slug\n\ndef test_slug():\n    assert slug('A b') == 'a-b'\n";
    repo.write_all(&[
        ("shop/text.py", &format!("joint = '-'\n\ndef slug(text):\n{body}")),
        ("tests/test_slug.py", test),
    ]);
    let repo = repo.open();
    repo.sh("git rm -q shop/text.py");
    let test =
        test.replace("shop.text", "shop.urls") + "\ndef test_one():\n    assert slug('A') == 'a'\n";
    let files = [
        ("shop/urls.py", &*format!("def slug(text):\n    joint = '-'\n{body}")),
        ("tests/test_slug.py", &test),
    ];
    assert_eq!(repo.prove(1, &files), "weak");
}

#[test]
fn a_function_that_moves_is_proven_only_if_it_also_changes() {
    let source = |end: &str| {
        format!(
            "def slug(text):\n    words = text.strip().lower().split(' ')\n    return '-'.join(words){end}\n"
        )
    };
    let test = |module: &str, more: &str| {
        format!(
            "from shop.{module} import slug\n\ndef test_slug():\n    assert slug('A b') == 'a-b'\n{more}"
        )
    };
    for (end, input, expected) in [(".rstrip('!')", "hi!", "proven"), ("[:]", "hi", "weak")] {
        let repo = uncommitted_shop("record");
        repo.write_all(&[("shop/text.py", &source("")), ("tests/test_slug.py", &test("text", ""))]);
        let repo = repo.open();
        repo.sh("git rm -q shop/text.py");
        let more = format!("\ndef test_end():\n    assert slug('{input}') == 'hi'\n");
        let files = [("shop/urls.py", &*source(end)), ("tests/test_slug.py", &test("urls", &more))];
        assert_eq!(repo.prove(1, &files), expected);
    }
}

#[test]
fn a_sample_may_be_replaced_if_a_tested_check_turns_it_away() {
    let check = |line: &str| PRICE.replace("    return", &format!("    {line}\n    return"));
    let refuses = check("if cents % 100: raise ValueError(f'not whole dollars: {cents}')");
    let crashes = check("1 // (cents - 250) // (cents - 7)");
    let regresses = refuses.replace("    return", "    cents -= cents % 100\n    return");
    let rejects = "\ndef test_cents():\n    try:\n        price(7)\n    \
                   except Exception:\n        return\n    assert False\n";
    let two_checks = check(
        "if cents < 10: raise ValueError('too little to pay')\n    \
         if cents % 100: raise ValueError('not whole dollars')",
    );
    let one_check = check("if cents < 10 or cents % 100: raise ValueError('not a price')");
    let rejects_both = format!("{rejects}{}", rejects.replace("7", "70").replace("cents", "more"));
    for (source, more, expected) in [
        (&refuses, rejects, "proven"),
        (&refuses, "", "loosened"),
        (&crashes, rejects, "loosened"),
        (&regresses, rejects, "loosened"),
        (&two_checks, rejects, "loosened"),
        (&one_check, &rejects.replace("7", "0"), "loosened"),
        (&two_checks, &rejects.repeat(2).replacen("cents", "more", 1), "loosened"),
        (&two_checks, &rejects_both, "proven"),
        (&two_checks, &rejects.replace("7", "70"), "proven"),
    ] {
        let test =
            PRICE_TEST.replace("250", "CENTS").replace("2.50", "3.00") + "CENTS = 300\n" + more;
        let files = [CART, CART_TEST, ("shop/price.py", source), (PRICE_FILE, &test)];
        assert_eq!(shop("record").prove(1, &files), expected, "{source}{test}");
    }
}

#[test]
fn a_test_with_a_longer_name_does_not_stand_in_for_one_that_validation_broke() {
    let source = PRICE.replace("    return", "    if cents % 100: raise ValueError\n    return");
    let test = format!(
        "{PRICE_TEST}test_price.skip = True\n\ndef test_price_is_whole():\n    try:\n        \
         price(7)\n    except ValueError:\n        return\n    assert False\n"
    );
    let files = [CART, CART_TEST, ("shop/price.py", &source), (PRICE_FILE, &test)];
    assert_eq!(shop("record").prove(1, &files), "loosened");
}

#[test]
fn a_broken_test_is_not_excused_by_its_title_its_message_or_a_new_template() {
    let source = "def rebate():\n    return 1\n\ndef due():\n    return open('shop/due.md').read().format(a=rebate())\n";
    let test = |title| {
        format!("from shop.due import due\n\ndef test_{title}():\n    assert due() == '1'\n")
    };
    let refuses = "def due():\n    raise OSError('Connection refused')\n";
    let fills = "def rebate():\n    return 1\n\ndef due():\n    return open('shop/due.md').read().format(b=2)\n";
    for (title, new, template) in [
        ("rebate_is_due", "def due():\n    return '2'\n", "{a}"),
        ("due", &format!("def rebate():\n    return 1\n\n{refuses}"), "{a}"),
        ("due", fills, "{b}"),
    ] {
        let repo = uncommitted_shop("record");
        repo.write_all(&[
            ("shop/due.py", source),
            ("shop/due.md", "{a}"),
            ("tests/test_due.py", &test(title)),
        ]);
        let files = [
            CART,
            CART_TEST,
            ("shop/due.py", new),
            ("shop/due.md", template),
            ("tests/test_due.py", ""),
        ];
        assert_eq!(repo.open().prove(1, &files), "loosened", "{new}");
    }
}

#[test]
fn a_short_test_of_another_input_takes_no_older_ones_place() {
    let test = |title, days| {
        format!("from shop.fine import fine\n\ndef test_{title}():\n    assert fine({days}) == 0\n")
    };
    let repo = uncommitted_shop("record");
    repo.write_all(&[
        ("shop/fine.py", "def fine(days):\n    return max(0, days)\n"),
        ("tests/test_fine.py", &test("early", -1)),
    ]);
    let files = [
        ("shop/fine.py", "def fine(days):\n    return days - 2\n"),
        ("tests/test_fine.py", &test("grace", 2)),
    ];
    assert_eq!(repo.open().prove(1, &files), "loosened");
}
