//! Classifies a file by its path: a loop's note, a generated file, a program or a specification.

use super::folders;
use crate::util::text::{is_among, letter_runs};

/// A path split into its folder, name, stem and extension.
#[derive(Clone, Copy)]
pub struct Parts<'a> {
    /// Everything before the last `/`.
    pub folder: &'a str,
    pub name: &'a str,
    pub stem: &'a str,
    /// Without its dot. A leading dot starts no extension.
    pub extension: &'a str,
}

impl<'a> Parts<'a> {
    pub fn of(path: &'a str) -> Self {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let split = name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty());
        let (stem, extension) = split.unwrap_or((name, ""));
        Parts { folder, name, stem, extension }
    }

    pub fn folders(self) -> impl DoubleEndedIterator<Item = &'a str> {
        self.folder.split_terminator('/')
    }

    /// Whether any folder above the file has one of the space-separated `names`.
    pub fn is_under(self, names: &str) -> bool {
        self.folders().any(|folder| is_among(folder, names))
    }

    /// Whether the stem contains one of the `wanted` words. `SESSION12_notes` has two words.
    pub fn stem_has_word(self, wanted: &str) -> bool {
        letter_runs(self.stem).any(|word| is_among(word, wanted))
    }

    pub fn is_document(self) -> bool {
        is_among(self.extension, "md mdc markdown txt rst adoc")
            && !is_among(self.name, "CMakeLists.txt robots.txt")
            && !(self.extension == "txt"
                && (self.stem_has_word(PIP_LISTS) || self.is_under(PIP_LISTS)))
    }
}

/// The word by which other code refers to a file: its own name, or else its folder's.
pub fn module_name(path: &str) -> &str {
    let mut names = path
        .rsplit('/')
        .map(|it| it.trim_start_matches(['+', '.']).split('.').next().unwrap_or(it));
    let own = names.next().unwrap_or_default();
    names.next().filter(|_| is_among(own, "index mod __init__ page route")).unwrap_or(own)
}

/// Names of the `.txt` files and folders that list Python dependencies.
const PIP_LISTS: &str = "requirements constraints";

/// Folders where a document is the product or its test data, whatever it is called.
pub const CONTENT_FOLDERS: &str = "src lib content posts _posts blog pages public templates fixtures \
    testdata examples skills .changeset ISSUE_TEMPLATE";

pub const MANUAL_FOLDERS: &str = "docs doc documentation guide manual wiki specs";

const NOTE_FOLDERS: &str = "ralph notes logs journal memory-bank scratch handoffs iterations";

/// Words that identify a note, even in a manual.
const NOTE_WORDS: &str = "handoff handover learnings scratchpad worklog devlog diary retrospective";

/// Words that identify a note, except in a manual, where they may be the topic: `docs/session.md`.
const REPORT_WORDS: &str = "summary status session progress report notes log logs journal \
    activity iteration round complete completed completion verification findings lessons memory \
    guardrails blockers blocked todo tasks plan backlog prompt ralph result results checkpoint \
    recap done next output";

const AGENT_FILES: &str = "agents agent claude gemini copilot-instructions";

/// Whether a loop writes this file about itself, as opposed to code and real documentation.
pub fn is_note(path: &str) -> bool {
    let file = Parts::of(path);
    if is_among(file.name, ".cursorrules .windsurfrules .clinerules") {
        return true;
    }
    let is_agent_file = is_among(file.stem.trim_end_matches(".local"), AGENT_FILES);
    let in_manual = file.is_under(MANUAL_FOLDERS);
    let is_upper_case = !file.stem.contains(|c: char| c.is_ascii_lowercase());
    if is_agent_file && file.extension == "md" && (is_upper_case || !in_manual) {
        return true;
    }
    if file.is_under(CONTENT_FOLDERS) {
        return false;
    }
    let hidden = file.folders().any(|folder| folder.starts_with('.'));
    let in_notes_folder = hidden || file.is_under(NOTE_FOLDERS);
    match file.extension {
        "log" => true,
        "jsonl" | "ndjson" => in_notes_folder,
        // A loop's state. Other data, even in a hidden folder, may be configuration.
        "json" | "" => {
            let state = "progress status state session iteration last health heartbeat";
            let mentions_ralph =
                |name: &str| letter_runs(name).any(|word| word.eq_ignore_ascii_case("ralph"));
            (in_notes_folder || file.name.starts_with('.') || mentions_ralph(file.name))
                && file.stem_has_word(state)
        }
        _ if !file.is_document() => false,
        _ if in_notes_folder || file.stem_has_word(NOTE_WORDS) => true,
        _ if file.stem_has_word("release changelog guide") && !file.stem_has_word("session") => {
            false
        }
        // mdBook's table of contents is a bare `SUMMARY.md`.
        _ if in_manual => {
            let dated = file.stem.contains(|c: char| c.is_ascii_digit());
            let is_upper_case = is_upper_case && file.stem != "SUMMARY";
            file.stem_has_word(REPORT_WORDS)
                && (is_upper_case
                    || dated && file.stem_has_word("session iteration summary status"))
                || is_among(file.stem, "progress notes todo")
        }
        _ => file.stem_has_word(REPORT_WORDS),
    }
}

/// Words in the name of a report on how the work is going.
const STATUS_WORDS: &str = "summary status session progress report log logs journal activity \
    iteration round complete completed completion verification results checkpoint recap done \
    handoff handover worklog devlog diary final blocked blockers next";

/// Whether this is a document such as a plan, a prompt or a piece of research, and by its name and
/// place no report on an iteration.
pub fn is_lasting_document(path: &str) -> bool {
    let file = Parts::of(path);
    let is_numbered = file.stem.contains(|c: char| c.is_ascii_digit());
    let is_report = file.stem_has_word(STATUS_WORDS)
        || file.is_under("logs journal handoffs iterations sessions")
        || (is_numbered && !is_spec(path));
    file.is_document() && !is_report
}

const ASSET_FOLDERS: &str = "src app public static assets images img icons res resources media";

/// Whether a tool leaves this file behind when the product is run or looked at: a screenshot, a
/// test report, a database, or a script for one iteration such as `check-session12.js`.
pub fn is_by_product(path: &str) -> bool {
    let file = Parts::of(path);
    let is_image = is_among(file.extension, "png jpg jpeg gif webp webm");
    let is_shipped = file.is_under(ASSET_FOLDERS) || file.is_under(MANUAL_FOLDERS);
    let is_browser_tool = |folder: &str| {
        folder.starts_with('.')
            && letter_runs(folder).any(|word| is_among(word, "mcp playwright puppeteer browser"))
    };
    let is_throwaway = file.folder.is_empty()
        && file.stem_has_word("session iteration round")
        && file.stem.contains(|c: char| c.is_ascii_digit());
    (is_image && !is_shipped)
        || is_throwaway
        || is_among(file.extension, "pid pyc tsbuildinfo lcov db db-wal db-shm sqlite sqlite3")
        || is_among(file.name, ".DS_Store .coverage .eslintcache nohup.out lcov.info junit.xml")
        || file.name.starts_with(".aider.")
        || file.name == "settings.local.json"
        || ((file.stem.starts_with("coverage") || file.is_under("coverage")) && is_generated(path))
        || file.folders().any(|it| is_browser_tool(it) || (folders::is_output(it) && it != "dist"))
}

const GENERATED_FOLDERS: &[&str] = &["__snapshots__", "__generated__", "generated", "_generated"];
const SOURCE_FOLDERS: &[&str] =
    &["src", "lib", "app", "internal", "pkg", "cmd", "scripts", "test", "tests"];

const GENERATED_EXTENSIONS: &str = "lock lockb snap map tsbuildinfo lcov pid pyc class o a so \
    dylib dll exe rlib rmeta wasm jar bin db db-wal db-shm sqlite sqlite3 png jpg jpeg gif webp \
    avif bmp ico icns svg pdf ttf otf woff woff2 eot mp3 mp4 ogg wav webm mov zip gz tgz tar xz";

#[rustfmt::skip]
const GENERATED_NAMES: &[&str] = &[
    "npm-shrinkwrap.json", "go.sum", "go.work.sum", "Package.resolved", "next-env.d.ts", ".coverage",
    "coverage.xml", "coverage.out", "coverage.json", "coverage-final.json", "coverage-summary.json",
    "lcov.info", "junit.xml", ".DS_Store", ".eslintcache",
];

const GENERATED_STEM_ENDS: &[&str] = &[
    "-lock",
    ".lock",
    ".min",
    ".bundle",
    ".gen",
    ".generated",
    "_generated",
    ".pb",
    "_pb2",
    "_pb2_grpc",
];

/// Whether a tool wrote this file, or it is someone else's code or a binary asset.
pub fn is_generated(path: &str) -> bool {
    let file = Parts::of(path);
    let is_data = matches!(file.extension, "json" | "yaml" | "yml");
    let ends = |end: &&str| file.stem.ends_with(end) && (is_data || !end.ends_with("lock"));
    is_among(file.extension, GENERATED_EXTENSIONS)
        || GENERATED_NAMES.contains(&file.name)
        || GENERATED_STEM_ENDS.iter().any(ends)
        || file.folders().any(|it| GENERATED_FOLDERS.contains(&it) || it.ends_with(".egg-info"))
        || file.folders().any(|it| folders::is_dependencies(it) || folders::is_output(it))
        || (file.folders().take(3))
            .take_while(|folder| !SOURCE_FOLDERS.contains(folder))
            .any(folders::may_be_output)
}

/// Whether a file begins by saying that a tool wrote it.
pub fn says_generated(text: &str) -> bool {
    let says =
        |line: &str| line.contains("@generated") || line.to_lowercase().contains("do not edit");
    text.lines().take(15).any(says)
}

const PROGRAM_EXTENSIONS: &str = "js jsx mjs cjs ts tsx mts cts vue svelte astro html css scss py \
    rs go java kt scala rb erb php cs swift dart c h cc cpp hpp m zig ex exs lua sh sql sol";

/// Whether this is source code, as opposed to prose, data or a generated file.
pub fn is_program(path: &str) -> bool {
    is_among(Parts::of(path).extension, PROGRAM_EXTENSIONS) && !is_generated(path)
}

/// Whether this is source code that the product runs, and no test, stand-in or example.
pub fn is_product_code(path: &str) -> bool {
    let stand_ins = "mock mocks fake fakes stub stubs dummy noop fixture fixtures testdata testing \
        testutil test tests spec e2e cy example examples demo stories seed seeds templates conftest";
    let file = Parts::of(path);
    is_program(path)
        && !file.stem_has_word(stand_ins)
        && !["Test", "Tests"].iter().any(|it| file.stem.ends_with(it))
        && !["Mock", "Fake", "Stub", "Noop"].iter().any(|it| file.stem.starts_with(it))
        && !file
            .folders()
            .any(|it| is_among(it.trim_matches('_'), stand_ins) && it != "example" && it != "demo")
}

const SPEC_FOLDERS: &str = "spec specs specifications openspec .specify requirements plan plans \
    planning .planning prd prds tasks stories design designs rfc rfcs adr adrs proposals \
    research";

const SPEC_WORDS: &str = "spec specs specification prd plan planning roadmap requirements design \
    architecture backlog todo task tasks stories jtbd rfc adr proposal";

/// Whether this is a specification or a planning document. Code and tests never are.
pub fn is_spec(path: &str) -> bool {
    let file = Parts::of(path);
    let is_data = file.is_under("fixtures testdata support node_modules");
    match file.extension {
        _ if is_data => false,
        // A contract or a diagram among the specifications. `spec/` is where RSpec keeps its data.
        "json" | "yaml" | "yml" | "mmd" | "mermaid" | "puml" => {
            file.is_under("specs specifications openspec plans .planning")
                && !file.is_under("src test tests")
                && !file.stem_has_word("package tsconfig config")
        }
        _ => file.is_document() && (file.is_under(SPEC_FOLDERS) || file.stem_has_word(SPEC_WORDS)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_classifies(predicate: fn(&str) -> bool, yes: &str, no: &str) {
        for (paths, expected) in [(yes, true), (no, false)] {
            for path in paths.split_whitespace() {
                assert_eq!(predicate(path), expected, "{path}");
            }
        }
    }

    #[test]
    fn notes_are_neither_code_nor_the_manual() {
        assert_classifies(
            is_note,
            "SESSION12_CHEATSHEET.md FINAL_SUMMARY.md HANDOFF.md status.txt src/ui/AGENTS.md \
             CLAUDE.local.md .loop/board.md .loop/events.jsonl .loop/state.json build.log \
             docs/PHASE_2_COMPLETE.md docs/session-14.md scripts/ralph/.last-branch notes/cart.md",
            "README.md CHANGELOG.md RELEASE_NOTES.md docs/session.md docs/api/status.md docs/SUMMARY.md \
             docs/guide/agents.md src/status.ts status.json .github/workflows/status.yml \
             .claude/skills/deploy/SKILL.md .changeset/calm-owls.md content/progress.md \
             tests/fixtures/server.log requirements.txt .vscode/settings.json blog.md",
        );
    }

    #[test]
    fn generated_files_differ_from_sources_with_similar_names() {
        assert_classifies(
            is_generated,
            "Cargo.lock web/pnpm-lock.yaml go.sum dist/a.js apps/web/coverage/index.html a.min.js \
             target/debug/a.d src/__snapshots__/a.ts.snap vendor/a/a.go logo.PNG api.pb.go",
            "src/build/mod.rs internal/coverage/a.go src/file-lock.ts build.rs src/map.ts package.json",
        );
    }

    #[test]
    fn by_products_are_not_assets() {
        assert_classifies(
            is_by_product,
            "shot-12.png screenshots/home.jpg .playwright-mcp/a.json test-results/.last-run.json dev.db \
             check-session12.js coverage/unit.info",
            "public/logo.png docs/flow.png src/a.ts .github/workflows/ci.yml data.json session.js src/round2.js",
        );
    }

    #[test]
    fn specs_are_never_code() {
        assert_classifies(
            is_spec,
            "specs/cart.md SPEC.md app_spec.txt docs/adr/0001-db.md IMPLEMENTATION_PLAN.md \
             specs/001/contracts/api.yaml docs/requirements.md",
            "spec/cart_spec.rb a.spec.ts specs/cart.js spec/fixtures/a.md spec/cassettes/a.yml \
             README.md requirements.txt requirements/dev.txt tasks/build.sh",
        );
    }
}
