use super::*;

const TEST_GATE: &str = "[[gate]]\nname = 'test'\nrun = 'make'\n";

fn parse(source: &str) -> Config {
    Config::parse(source.as_bytes()).unwrap()
}

fn error_for(source: &str) -> String {
    Config::parse(source.as_bytes()).unwrap_err().to_string()
}

fn globs(patterns: &[&str]) -> Globs {
    patterns.iter().map(|pattern| pattern.to_string()).collect::<Vec<_>>().try_into().unwrap()
}

fn metric(rest: &str) -> Metric {
    parse(&format!("{TEST_GATE}metric = {{ {rest} }}")).gates[0].metric.clone().unwrap()
}

#[test]
fn a_mistyped_key_gets_its_line_and_the_right_word() {
    insta::assert_snapshot!(error_for(&format!("{TEST_GATE}timout = '5m'\n")), @r"
    ralph-git.toml:4: unknown field `timout`, expected one of `name`, `run`, `tests`, `timeout`, `retries`, `when`, `parallel`, `on`, `replay`, `inputs`, `metric`
      4 | timout = '5m'
    hint: write `timeout` there, then try again
    ");
    assert!(error_for("[rules]\nspinn = 'off'").contains("write `spin` there"));
    assert!(error_for("[rules]\nspin = 'eror'").contains("write `error` there"));
    assert!(error_for("[rules]\nspin = { afer = 3 }").contains("write `after` there"));
}

#[test]
fn bad_values_name_their_line_and_cause() {
    for (line, cause) in [
        ("timeout = 'soon'", "not a duration"),
        ("timeout = 30", "not a duration"),
        ("when = '../x'", "not a path inside"),
        ("inputs = ['[a']", "unclosed"),
        ("metric = { pattern = 'x', better = 'lower' }", "needs a group"),
    ] {
        let message = error_for(&format!("{TEST_GATE}{line}"));
        assert!(message.starts_with("ralph-git.toml:4: ") && message.contains(cause), "{message}");
    }
    let second = format!("{TEST_GATE}{}replay = false", TEST_GATE.replace("'test'", "'e2e'"));
    assert!(error_for(&second).starts_with("ralph-git.toml:4: gate"), "{}", error_for(&second));
    assert!(error_for(&TEST_GATE.repeat(2)).contains("two gates are named 'test'"));
}

#[test]
fn windows_habits_change_nothing() {
    let typed = format!("\u{feff}plan = '.\\plans\\prd.json'\n{TEST_GATE}").replace('\n', "\r\n");
    assert_eq!(parse(&typed), parse(&format!("plan = 'plans/prd.json'\n{TEST_GATE}")));
}

#[test]
fn adding_a_gate_is_told_from_any_other_change() {
    let (earlier, lint) = (parse(TEST_GATE), "[[gate]]\nname = 'lint'\nrun = 'lint'\n");
    assert!(parse(&format!("{lint}{TEST_GATE}")).only_adds_gates_to(&earlier));
    for other in [
        TEST_GATE.to_owned(),
        lint.to_owned(),
        format!("{TEST_GATE}retries = 9\n{lint}"),
        format!("bookkeeping = ['src']\n{TEST_GATE}{lint}"),
    ] {
        assert!(!parse(&other).only_adds_gates_to(&earlier), "{other}");
    }
}

#[test]
fn the_last_matching_pattern_decides() {
    let inputs = globs(&["**", "!docs/**", "docs/api"]);
    let answers = ["a.rs", "docs/a.md", "docs/api/a.md"].map(|path| inputs.matches(path));
    assert_eq!(answers, [true, false, true]);
    assert!(globs(&["!docs"]).matches("a.rs"));
    assert!(!globs(&["*.md"]).matches("docs/a.md"));
}

#[test]
fn a_folder_that_is_not_split_has_one_answer() {
    let patterns =
        ["**", "!docs/**", "docs/api", "*.md", "src/**/*.rs", "s*/a", "src/deep/a.rs", "src**"];
    let names = ["a", "a.md", "a.rs", "api/a", "deep/a.rs"];
    for pattern in patterns.map(|pattern| globs(&[pattern])) {
        for folder in ["docs/", "docs/api/", "src/", "src/deep/", "lib/"] {
            let answers = names.map(|name| pattern.matches(&format!("{folder}{name}")));
            assert!(
                pattern.may_split(folder) || answers.iter().all(|&a| a == answers[0]),
                "{pattern:?} {folder}"
            );
        }
    }
    assert!(!globs(&["**", "!docs/**"]).may_split("src/"));
}

#[test]
fn a_metric_is_the_last_number_and_silence_can_mean_none() {
    let problems = metric(r"pattern = '([\d,.]+) problems', better = 'lower'");
    assert_eq!(problems.read("3 problems\n1,204 problems", false), Some(1204.0));
    assert_eq!(problems.read("81,2 problems", true), None);
    assert_eq!((problems.read("", true), problems.read("crash", false)), (Some(0.0), None));
    let coverage = metric(r"pattern = '(\S+)%', better = 'higher', tolerance = 0.1");
    assert_eq!((coverage.read("", true), coverage.read("NaN%", true)), (None, None));
    assert!(coverage.keeps_up(80.2, 80.3) && !coverage.keeps_up(80.19, 80.3));
}

#[test]
fn a_target_is_a_finite_number() {
    let parse = |target| {
        toml::from_str::<Metric>(&format!("pattern = '(.)'\nbetter = 'lower'\ntarget = {target}"))
    };
    assert_eq!(parse("-1").unwrap().target, Some(-1.0));
    for target in ["nan", "inf", "-inf"] {
        assert!(parse(target).unwrap_err().to_string().contains("`target` must be"));
    }
}
