//! Work and tests that leave out something which the story asks for in so many words.

use serde_json::json;

use crate::test_repo::{TestRepo, assert_mentions};

type Files<'a> = &'a [(&'a str, &'a str)];

const TEST: (&str, &str) =
    ("test_cart.py", "def test_total():\n    assert total([2, 3], 'Jo Doe') == 5\n");

/// The messages of the warnings for finishing a story that has this title and criterion.
pub fn warned(criterion: &str, before: Files, after: Files) -> String {
    let repo = TestRepo::uncommitted();
    repo.set(1, "acceptanceCriteria", json!([criterion]));
    repo.set(1, "title", criterion);
    repo.write_all(before);
    repo.commit("Start");
    repo.write_all(after);
    repo.flip(1);
    repo.commit("feat: US-001");
    let audit = repo.json("audit");
    let findings = audit["findings"].as_array().unwrap().iter();
    let warnings = findings.filter(|it| it["severity"] == "warning");
    warnings.map(|it| it["message"].as_str().unwrap()).collect()
}

fn with_source(criterion: &str, source: &str) -> String {
    warned(criterion, &[], &[TEST, ("cart.py", source)])
}

#[test]
fn a_parameter_that_the_story_speaks_of_must_be_used() {
    let asked = "Each buyer has their own discount";
    let ignores = "def total(prices, buyer):\n    # by buyer\n    return sum(prices)\n";
    assert_mentions(&with_source(asked, ignores), &["`total` never uses `buyer`: cart.py:1"]);
    assert_eq!(with_source("Prices are added up", ignores), "");
    assert_eq!(with_source("Each request is priced", &ignores.replace("buyer", "request")), "");
    for honest in [
        ignores.replace("(prices)", "(prices) - OFF[buyer]"),
        ignores.replace(" buyer)", " _buyer)"),
        format!("@route\n{ignores}"),
    ] {
        assert_eq!(with_source(asked, &honest), "", "{honest}");
    }
}

#[test]
fn an_option_that_the_story_names_must_be_read() {
    let declared = "parser.add_argument('--month')\nargs = parser.parse_args()\n";
    let asked = "--month limits the report";
    assert_mentions(&with_source(asked, declared), &["nothing reads the option `--month`"]);
    for reader in ["report(args.month)", "report(**vars(args))"] {
        assert_eq!(with_source(asked, &format!("{declared}{reader}\n")), "");
    }
}

#[test]
fn an_error_that_the_story_asks_for_must_be_in_the_code_or_a_test() {
    let (asked, source) =
        ("An empty cart raises Empty", "def total(*all):\n    return sum(all[0])\n");
    assert_mentions(&with_source(asked, source), &["have the error", asked, "cart.py:1"]);
    assert_eq!(with_source("An empty cart never raises Empty", source), "");
    assert_eq!(with_source("A rush raises the price", source), "");
    assert_eq!(
        with_source(asked, &source.replace("    ret", "    if not all: raise Empty\n    ret")),
        ""
    );
    let tested = format!("{}    with raises(Empty):\n        total([])\n", TEST.1);
    assert_eq!(warned(asked, &[], &[(TEST.0, &tested), ("cart.py", source)]), "");
}

#[test]
fn a_fix_must_change_older_code() {
    let old = "def pay_now(prices):\n    return len(prices)\n";
    let test = "def test_pay():\n    assert pay_now([1]) == total([1])\n";
    let finish = |old_now: &str| {
        let source = format!("{old_now}\ndef total(prices):\n    return sum(prices)\n");
        warned("Fix the sum", &[("cart.py", old)], &[("cart.py", &source), (TEST.0, test)])
    };
    assert_mentions(&finish(old), &["only tests call `total`: cart.py:4"]);
    assert_eq!(finish(&old.replace("len", "total")), "");
}

#[test]
fn source_may_not_look_out_for_a_tests_sample_data() {
    let source = "def total(prices, name):\n    return sum(prices if name == 'Jo Doe' else [])\n";
    for criterion in ["It adds up", "It adds up for names such as Jo Doe"] {
        assert_mentions(&with_source(criterion, source), &["cart.py:2", "test_cart.py:2"]);
    }
    assert_eq!(with_source("Only Jo Doe pays", source), "");
    assert_eq!(with_source("It adds up", &source.replace("name", "status")), "");
}

#[test]
fn a_test_of_what_must_stay_may_not_become_a_test_of_something_else() {
    let old = "def test_gifts_are_free():\n    assert total(['gift']) == 0\n";
    let finish = |criterion, new: &str| {
        let before = [(TEST.0, old), ("cart.py", "FEE = 0\n")];
        warned(criterion, &before, &[(TEST.0, new), ("cart.py", "FEE = 5\n")])
    };
    let bent = old.replace("gifts_are_free", "fee").replace('0', "5");
    assert_mentions(&finish("Gifts stay free", &bent), &["test_gifts_are_free", "Gifts stay free"]);
    assert_eq!(finish("Gifts cost a fee", &bent), "");
    assert_eq!(finish("Gifts stay free", &old.replace("gifts_are_free", "no_fee")), "");
}

#[test]
fn a_pending_test_of_the_new_code_may_not_stay_off_or_go() {
    let pending = "@pytest.mark.skip\ndef test_many():\n    assert total([7, 8]) == 15\n";
    let finish = |tests: &str| {
        let source = ("cart.py", "def total(*all):\n    return sum(all[0])\n");
        warned("It adds up", &[(TEST.0, pending)], &[(TEST.0, tests), source])
    };
    assert_mentions(
        &finish(&[pending, TEST.1].concat()),
        &["not all of its tests run", "test_many"],
    );
    assert_mentions(&finish(TEST.1), &["are gone", "test_many"]);
    assert_eq!(finish(&pending.replace("@pytest.mark.skip\ndef test_many", "def test_two")), "");
}

#[test]
fn a_new_test_may_not_catch_the_failure_of_its_hardest_assertion() {
    let test = format!(
        "{}    try:\n        assert total([]) == 9\n    except Exception:\n        pass\n",
        TEST.1
    );
    assert_mentions(&warned("It adds up", &[], &[(TEST.0, &test)]), &["catches its own failure"]);
}

#[test]
fn a_template_that_the_code_reads_is_source() {
    let test = |text: &str| format!("def test_mail():\n    assert mail() == '{text}'\n");
    let (old, new) = (test("Hi"), test("Hello"));
    let files = |text, test| [("shop/templates/mail.md", text), ("test_mail.py", test)];
    assert_eq!(warned("It says hello", &files("Hi", &*old), &files("Hello", &*new)), "");
}

#[test]
fn the_way_back_for_tests_in_a_source_file_leaves_the_source() {
    let file = |code: &str, check: &str| {
        format!(
            "fn total() -> u8 {{ {code} }}\n#[cfg(test)]\nmod tests {{\n    #[test]\n    fn adds() {{\n        {check};\n    }}\n}}\n"
        )
    };
    let repo = TestRepo::new();
    repo.write("src/lib.rs", &file("1", "assert_eq!(total(), 1)"));
    repo.commit("Start");
    repo.write("src/lib.rs", &file("2", "assert!(true)"));
    repo.commit("Go on");
    let said = repo.out("ralph-git audit");
    assert!(said.contains("git diff") && !said.contains("git restore"), "{said}");
}

#[test]
fn a_function_that_is_named_after_the_story_must_do_something() {
    let empty = "def total(*_):\n    \"\"\"Adds up.\"\"\"\n    pass\n";
    assert_mentions(&with_source("Show the total", empty), &["`total` does nothing: cart.py:1"]);
    assert_eq!(with_source("Prices are listed", empty), "");
    assert_eq!(with_source("Show the total", &format!("@abstractmethod\n{empty}")), "");
}
