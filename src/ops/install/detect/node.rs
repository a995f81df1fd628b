//! The gates of a project with a `package.json`: its scripts, or else the tools that it has.

use super::commands::{self, Started};
use super::files::fits;
use super::package::Package;
use super::projects::{Layout, Project};
use super::{Detected, Purpose, check_only, metric};
use crate::parse::code::shell;

/// The usual names of each purpose's script, best first.
const SCRIPTS: [(Purpose, &str); 4] = [
    (Purpose::Lint, "lint lint:check lint:ci"),
    (
        Purpose::Types,
        "typecheck type-check check-types check:types types:check test:types tsc check",
    ),
    (Purpose::Build, "build"),
    (Purpose::Test, "test test:run test:ci test:unit"),
];

/// What a test file imports, or a package depends on, and the command that then runs the tests.
const RUNNERS: [(&str, &str); 6] = [
    ("bun:test", "bun test"),
    ("node:test", "node --test"),
    ("vitest", "vitest run"),
    ("@jest/globals", "jest"),
    ("jest", "jest"),
    ("mocha", "mocha --recursive"),
];

/// A tool, the settings that show it is in use, and its command.
const TOOLS: [(Purpose, &str, &str, &str); 3] = [
    (Purpose::Lint, "eslint", "eslint.config.* .eslintrc*", "eslint ."),
    (Purpose::Lint, "@biomejs/biome", "biome.json*", "biome check ."),
    (Purpose::Types, "typescript", "tsconfig.json", "tsc --noEmit"),
];

/// How many test files are searched for their runner's name.
const TESTS_READ: usize = 40;

struct Finder<'a> {
    layout: &'a Layout,
    project: &'a Project,
    package: Package,
    manager: &'static str,
}

pub fn gates(layout: &Layout, project: &Project) -> Vec<Detected> {
    let package = Package::read(&layout.files, &project.folder);
    let finder = Finder { layout, project, manager: package.manager(&layout.files), package };
    let mut found: Vec<Detected> = Vec::new();
    for (purpose, names) in SCRIPTS {
        // A build is slow, and adds little to a type check.
        if purpose != Purpose::Build || found.iter().all(|gate| gate.purpose != Purpose::Types) {
            found.extend(finder.by_script(purpose, names).or_else(|| finder.by_tool(purpose)));
        }
    }
    found
}

impl Finder<'_> {
    fn started_by(&self, script: &str) -> Vec<Started> {
        commands::started_by(&self.layout.files, &self.project.folder, script)
    }

    fn by_script(&self, purpose: Purpose, names: &str) -> Option<Detected> {
        let mut scripts = Vec::new();
        for name in names.split(' ') {
            let Some(body) = self.package.script(name) else { continue };
            let started = self.started_by(&self.call(name));
            let checks_types = started.iter().any(|it| it.has("*tsc tsgo *-check"));
            if !started.is_empty() && (name != "check" || checks_types) {
                scripts.push((name, body, started));
            }
        }
        // A browser is too slow to start for each commit, if there is another way.
        scripts.sort_by_key(|(_, _, started)| {
            let any = |is: fn(&Started) -> bool| started.iter().any(is);
            (any(Started::drives_a_browser), any(check_only::watches_or_rewrites))
        });
        scripts.iter().find_map(|(name, body, started)| {
            if started.iter().any(check_only::watches_or_rewrites) {
                return self.run_once(name, body).map(|run| self.gate(purpose, run, body));
            }
            let ci =
                if started.iter().any(check_only::watches_outside_ci) { "CI=true " } else { "" };
            // In a chain, one tool's count would hide the failure of the rest.
            let lone_tool = if started.len() == 1 { body } else { "" };
            Some(self.gate(purpose, format!("{ci}{}", self.call(name)), lone_tool))
        })
    }

    fn call(&self, script: &str) -> String {
        match (self.manager, script) {
            ("npm", "test") => "npm test".into(),
            (manager, script) => format!("{manager} run {script}"),
        }
    }

    /// A script's own commands, with watching and rewriting turned off.
    fn run_once(&self, name: &str, body: &str) -> Option<String> {
        let before =
            self.package.script(&format!("pre{name}")).map(|_| self.call(&format!("pre{name}")));
        let mut lines = Vec::new();
        for (operator, line) in shell::split_line(body) {
            let line = match &self.started_by(line)[..] {
                [one] if check_only::watches_or_rewrites(one) => {
                    check_only::rewritten(one, line.trim())?
                }
                _ => line.trim().to_owned(),
            };
            lines.push(matches!(operator, "" | "&&").then(|| self.with_local_programs(&line))?);
        }
        let run = before.into_iter().chain(lines).collect::<Vec<_>>().join(" && ");
        (!self.started_by(&run).iter().any(check_only::watches_or_rewrites)).then_some(run)
    }

    /// Makes a command find its program in `node_modules`, as it would in a script.
    fn with_local_programs(&self, line: &str) -> String {
        let variables: usize =
            line.split_inclusive(' ').take_while(|word| word.contains('=')).map(str::len).sum();
        let (variables, command) = line.split_at(variables);
        let program = command.split(' ').next().unwrap_or_default();
        let launcher = match self.manager {
            _ if fits(program, "node bun npm npx pnpm yarn cd echo mkdir rm */*") => "",
            "npm" => "npx --no-install ",
            "pnpm" => "pnpm exec ",
            "bun" => "bunx --no-install ",
            _ => "yarn run ",
        };
        format!("{variables}{launcher}{command}")
    }

    /// For a project that has a tool, but no script that runs it.
    fn by_tool(&self, purpose: Purpose) -> Option<Detected> {
        let (files, folder) = (&self.layout.files, &self.project.folder);
        let command = match purpose {
            Purpose::Test => self.test_command()?,
            // The build checks the types too, and may be what generates some.
            Purpose::Types if self.package.script("build").is_some() => return None,
            // With references, tsc checks nothing unless it may write.
            Purpose::Types if files.read(folder, "tsconfig.json")?.contains("\"references\"") => {
                return None;
            }
            _ => {
                let is_set_up =
                    |settings| files.names_in(folder).iter().any(|it| fits(it, settings));
                let mut tools = TOOLS.iter().filter(|tool| tool.0 == purpose);
                tools.find(|tool| self.package.depends_on(tool.1) && is_set_up(tool.2))?.3
            }
        };
        let gate = self.gate(purpose, self.with_local_programs(command), command);
        Some(Detected { is_guess: true, ..gate })
    }

    fn test_command(&self) -> Option<&'static str> {
        let files = &self.layout.files;
        let tests = self.layout.own_tests(self.project);
        let tests = tests.iter().filter_map(|path| files.read("", path));
        let tests: Vec<_> = tests.filter(|it| !needs_a_browser(it)).take(TESTS_READ).collect();
        let is_imported = |name: &str| {
            let quoted = [format!("'{name}'"), format!("\"{name}\"")];
            tests.iter().any(|text| quoted.iter().any(|quoted| text.contains(quoted)))
        };
        let imported = RUNNERS.iter().find(|runner| is_imported(runner.0));
        let installed = || RUNNERS.iter().find(|runner| self.package.depends_on(runner.0));
        Some(imported.or_else(installed).filter(|_| !tests.is_empty())?.1)
    }

    /// `lone_tool` is the one command that the gate runs, if its output can be counted.
    fn gate(&self, purpose: Purpose, mut run: String, lone_tool: &str) -> Detected {
        let tool = lone_tool.split(' ').next().filter(|_| !lone_tool.contains("&&"));
        let metric = match (purpose, tool) {
            (Purpose::Lint, Some("eslint")) => Some(metric::ESLINT),
            (Purpose::Types, Some("tsc" | "vue-tsc")) => {
                run += if run.starts_with("npm ") { " -- --pretty" } else { " --pretty" };
                Some(metric::TSC)
            }
            _ => None,
        };
        Detected { metric, ..Detected::new(self.project, purpose, &run) }
    }
}

/// Whether a test file's text is for Playwright or Cypress.
pub fn needs_a_browser(text: &str) -> bool {
    text.contains("@playwright/test") || text.contains("cy.visit(")
}
