use super::*;

const PACKAGE: &str = r#"{"name": "@shop/web", "scripts": {"test": "jest"}}"#;
const API_AND_WEB: [(&str, &str); 4] = [
    ("api/go.mod", ""),
    ("api/schema.json", ""),
    ("web/package.json", PACKAGE),
    ("web/src/a.ts", ""),
];

/// What the gate of this name leaves out.
fn left_out(tree: &Tree, name: &str) -> String {
    let gate = detect(tree).into_iter().find(|gate| gate.name == name).unwrap();
    gate.inputs.get(1..).unwrap_or_default().join(" ")
}

#[test]
fn a_gate_leaves_out_only_the_other_projects() {
    let shared = [("docker-compose.yml", "build: ./api\nbuild: ./web"), ("shared/a.ts", "")];
    let gates = detect(&[&API_AND_WEB[..], &shared].concat());
    let inputs: Vec<_> =
        gates.iter().map(|gate| format!("{}: {}", gate.name, gate.inputs.join(" "))).collect();
    assert_eq!(inputs, ["api-lint: ** !web/**", "api-test: ** !web/**", "web-test: ** !api/**"]);
}

#[test]
fn any_way_of_reaching_another_project_keeps_it_in() {
    let ways: [&Tree; _] = [
        &[("web/src/b.ts", "import schema from '../../api/schema.json'")],
        &[("web/src/b.ts", "read(join(top, 'api', name))")],
        &[("web/src/b.ts", "read(`${top}/api/schema.json`)")],
        &[("web/src/b.ts", r"read('..\\api\\new.json')")],
        &[("web/src/b.ts", "glob('../*/schema.json')")],
        &[("web/jest.config.js", "roots: ['<rootDir>/../api']")],
        &[
            ("web/src/b.ts", "import '../../shared/a'"),
            ("shared/a.ts", "import '../api/schema.json'"),
        ],
        &[("tsconfig.base.json", r#"{"paths": {"@schema": ["api/schema.json"]}}"#)],
        &[
            ("api/package.json", r#"{"name": "@shop/client"}"#),
            ("web/src/b.ts", "import '@shop/client/a'"),
        ],
        &[
            ("web/src/b.ts", "sh('../scripts/start.sh')"),
            ("scripts/start.sh", "cd api && go run ."),
        ],
        &[
            ("api/package.json", r#"{"name": "tool"}"#),
            ("package.json", r#"{"workspaces": ["*"], "devDependencies": {"tool": "*"}}"#),
        ],
    ];
    for way in ways {
        assert_eq!(left_out(&[&API_AND_WEB[..], way].concat(), "web-test"), "", "{way:?}");
    }
}

#[test]
fn a_url_or_a_folder_of_its_own_with_the_same_name_is_no_reference() {
    let own = [
        ("web/src/api/client.ts", "fetch('/api/users') // the api is slow"),
        ("web/src/pages/a.ts", "import '../api/client'; import '@vendor/api'"),
        ("web/README.md", "See ../api"),
    ];
    assert_eq!(left_out(&[&API_AND_WEB[..], &own].concat(), "web-test"), "!api/**");
}

#[test]
fn a_project_at_the_top_keeps_in_what_it_embeds_or_its_tools_walk() {
    let web = ("web/package.json", PACKAGE);
    assert_eq!(left_out(&[("go.mod", ""), ("main.go", ""), web], "test"), "!web/**");
    assert_eq!(left_out(&[("go.mod", ""), ("main.go", "//go:embed web/dist"), web], "test"), "");
    assert_eq!(left_out(&[("go.mod", ""), ("web/embed.go", ""), web], "test"), "");
    assert_eq!(
        left_out(&[("pom.xml", "<workingDirectory>web</workingDirectory>"), web], "test"),
        ""
    );
    assert_eq!(left_out(&[("package.json", PACKAGE), ("api/go.mod", "")], "test"), "");
}

#[test]
fn python_projects_are_joined_by_their_imports() {
    let with = |import| {
        let test = format!("import os, {import}\ndef test_a(): pass");
        let others =
            empty("a/pytest.ini a/app/main.py b/setup.py b/app/main.py b/src/money/sum.py");
        left_out(&[&others[..], &[("a/tests/test_a.py", &test)]].concat(), "test")
    };
    assert_eq!((with("app.main"), with("money.sum")), ("!b/**".into(), String::new()));
}

#[cfg(unix)]
#[test]
fn a_link_into_another_project_keeps_it_in() {
    let (root, _) = layout(&API_AND_WEB);
    std::os::unix::fs::symlink("../api/schema.json", root.path().join("web/data.png")).unwrap();
    let paths = API_AND_WEB.iter().map(|file| file.0).chain(["web/data.png"]).map(String::from);
    let layout = Layout::new(Files::new(root.path().into(), paths.collect()));
    assert_eq!(Dependencies::new(&layout).inputs("cd web && npm test"), [""; 0]);
}

#[test]
fn a_project_that_is_imported_by_its_path_stays_in() {
    let test = "def test_a(): pass\n";
    let importing = format!("from libs.money.core import rate\n{test}");
    for (code, expected) in [(test, "!libs/money/**"), (&importing, "")] {
        let mut tree = empty("libs/money/pyproject.toml libs/money/core.py api/pyproject.toml");
        tree.extend([("libs/money/test_a.py", test), ("api/test_a.py", code)]);
        assert_eq!(left_out(&tree, "api-test"), expected);
    }
}
