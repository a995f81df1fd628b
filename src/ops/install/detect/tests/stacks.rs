use super::*;

#[test]
fn each_stack_gets_its_command_and_its_reports() {
    let test_sdk = r#"<PackageReference Include="Microsoft.NET.Test.Sdk" />"#;
    let trees: [&Tree; _] = [
        &[("Cargo.toml", "[workspace]\n[workspace.lints.clippy]")],
        &empty("pom.xml mvnw src/test/java/CartTest.java"),
        &empty("api/build.gradle.kts api/src/test/kotlin/CartTest.kt"),
        &empty("settings.gradle app/build.gradle app/src/main/AndroidManifest.xml"),
        &[
            ("Shop.sln", r"tests\Shop.Tests\Shop.Tests.csproj"),
            ("tests/Shop.Tests/Shop.Tests.csproj", test_sdk),
        ],
        &empty("Shop.csproj"),
        &[("Package.swift", ".testTarget("), ("Tests/CartTests.swift", "")],
        &[("Gemfile", "gem 'rspec_junit_formatter'"), ("spec/cart_spec.rb", "")],
        &[
            ("Gemfile", "gem 'rubocop'"),
            (".rubocop.yml", ""),
            ("bin/rails", ""),
            ("test/a_test.rb", ""),
        ],
        &[
            ("composer.json", r#""phpunit/phpunit""#),
            ("phpunit.xml.dist", ""),
            ("tests/CartTest.php", ""),
        ],
        &[("mix.exs", "{:credo, []}")],
        &[("deno.json", r#"{"tasks": {"test": "deno test --watch"}}"#), ("cart_test.ts", "")],
        &[
            ("pubspec.yaml", "  sdk: flutter\r\n"),
            ("test/a_test.dart", ""),
            ("android/build.gradle", ""),
        ],
        &[("CMakeLists.txt", "\u{feff}enable_testing()"), ("src/CMakeLists.txt", "")],
    ];
    let line = |gate: Detected| {
        let tests = match gate.tests {
            Some(TestRunner::Junit(files)) => format!("-> {}", files.junit),
            Some(TestRunner::Named(name)) => format!("-> {name}"),
            None => String::new(),
        };
        format!("{}: {}  {tests}", gate.name, gate.run).trim_end().to_owned() + "\n"
    };
    insta::assert_snapshot!(trees.into_iter().flat_map(detect).map(line).collect::<String>(), @r#"
    lint: cargo clippy --workspace --all-targets -- -D warnings
    test: cargo test --workspace  -> cargo
    test: sh mvnw -B test  -> **/target/surefire-reports/TEST-*.xml
    test: cd api && gradle cleanTest test --no-build-cache  -> api/**/build/test-results/**/TEST-*.xml
    test: gradle testDebugUnitTest --rerun
    test: dotnet test Shop.sln
    build: dotnet build Shop.csproj
    test: swift test --parallel --xunit-output .build/junit.xml  -> .build/junit*.xml
    test: bundle exec rspec --format progress --format RspecJunitFormatter --out test-results/rspec.xml  -> test-results/rspec.xml
    lint: bundle exec rubocop
    test: bundle exec ruby bin/rails test
    test: vendor/bin/phpunit --log-junit test-results/junit.xml  -> test-results/junit.xml
    lint: mix credo
    test: mix test
    lint: deno lint
    test: deno test --allow-all --junit-path=test-results/junit.xml  -> test-results/junit.xml
    lint: flutter analyze
    test: flutter test
    test: cmake -S . -B build && cmake --build build && ctest --test-dir build --output-on-failure --output-junit junit.xml  -> build/junit.xml
    "#);
}

#[test]
fn a_member_is_checked_by_its_workspace_and_any_other_project_by_itself() {
    for (name, text, member, outsider) in [
        ("Cargo.toml", "[workspace]\nexclude = ['b']", "a/Cargo.toml", "b/Cargo.toml"),
        ("pom.xml", "<module>a</module>", "a/pom.xml", "b/pom.xml"),
        ("go.work", "use (\r\n\t./a\r\n)", "a/go.mod", "b/go.mod"),
        ("settings.gradle", "include 'a'", "a/build.gradle", "b/settings.gradle"),
    ] {
        let gates = detect(&[(name, text), (member, ""), (outsider, "")]);
        let tests = gates.iter().filter(|gate| gate.purpose == Purpose::Test);
        assert_eq!(tests.map(|gate| &*gate.name).collect::<Vec<_>>(), ["test", "b-test"], "{name}");
    }
}

#[test]
fn two_stacks_in_one_folder_have_prefixed_names() {
    assert_eq!(
        found(&[("Cargo.toml", ""), ("go.mod", ""), ("Makefile", "test:\n\tgo test")]),
        ["go-lint: go vet ./...", "go-test: go test ./...", "cargo-test: cargo test"]
    );
}
