//! What part a file plays when a story's work is taken out.

use super::path::{CONTENT_FOLDERS, MANUAL_FOLDERS, Parts};
use super::test_settings::{configures_runner, has_test_settings};
use super::tests::is_test_file;
use super::{folders, is_note, is_program};
use crate::parse::config;
use crate::util::text::is_among;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Prose, and what tools write about the project.
    Document,
    /// Tests, with their helpers, their data and their runner's settings.
    Test,
    /// Dependencies and build settings. The tests may need these in order to run at all.
    Manifest,
    /// Anything else. A Rust file is source even if it has tests in it.
    Source,
}

const TEST_FOLDERS: &str = "test tests __tests__ spec e2e testdata fixtures __fixtures__ \
    __mocks__ __snapshots__ snapshots test-utils testutil testutils cypress";

/// Files that a runner loads by itself before any test.
const SETUP_STEMS: &str = "conftest setupTests setup-tests test-setup vitest.setup jest.setup";

const HELPER_STEMS: &str = "test-utils testUtils test-helpers testHelpers";

/// Documents wherever they are, whatever their extension.
const PROJECT_DOCUMENTS: &str = "readme changelog contributing license licence copying notice";

impl Role {
    pub fn of(path: &str) -> Self {
        let file = Parts::of(path);
        let is_output = |name| folders::is_output(name) && name != "dist";
        let is_about_project = is_among(file.stem, PROJECT_DOCUMENTS) && !is_program(path);
        if file.folders().any(is_output)
            || (is_about_project && !file.is_under("fixtures testdata"))
        {
            Self::Document
        } else if is_test(path) {
            Self::Test
        } else if config::manifests().matches(path) || is_build_setting(path) {
            Self::Manifest
        } else if is_note(path)
            || (file.is_document() && (!file.is_under(CONTENT_FOLDERS) || is_in_manual(file)))
            || (is_in_manual(file) && !is_program(path))
        {
            Self::Document
        } else {
            Self::Source
        }
    }

    /// Whether a test-side file affects tests that never name it.
    pub fn affects_all_tests(path: &str) -> bool {
        let file = Parts::of(path);
        configures_runner(path) || is_among(file.stem, SETUP_STEMS) || file.is_under("__mocks__")
    }
}

fn is_in_manual(file: Parts) -> bool {
    file.folders().next().is_some_and(|top| is_among(top, MANUAL_FOLDERS))
}

fn is_test(path: &str) -> bool {
    let file = Parts::of(path);
    is_test_file(path)
        || Role::affects_all_tests(path)
        || is_among(file.stem, HELPER_STEMS)
        || file.extension == "snap"
        // A folder such as `Shop.Tests` is a test project.
        || file.folders().any(|it| is_among(it, TEST_FOLDERS) || it.ends_with(".Tests"))
}

fn is_build_setting(path: &str) -> bool {
    let file = Parts::of(path);
    let tool = file.name.trim_start_matches('.').split('.').next().unwrap_or_default();
    has_test_settings(path)
        || is_among(tool, "tsconfig jsconfig babelrc swcrc gitignore gitattributes CMakeLists")
        || (is_among(tool, "babel") && file.name.contains(".config."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_is_no_document_test_or_manifest_is_source() {
        for (role, paths) in [
            (
                Role::Document,
                "README.md src/cart/README.md LICENSE docs/cart.md docs/flow.png NOTES.txt \
                 AGENTS.md shop/__pycache__/a.pyc tests/README.md",
            ),
            (
                Role::Test,
                "tests/test_a.py src/a.test.ts a_test.go conftest.py vitest.config.ts pytest.ini \
                 tests/data/a.json pkg/testdata/a.md src/__mocks__/fs.js src/setupTests.ts \
                 src/test/java/A.java .mocharc.yml Shop.Tests/Cart.cs scripts/test.sh",
            ),
            (
                Role::Manifest,
                "package.json web/pnpm-lock.yaml Cargo.toml go.mod requirements.txt \
                 tsconfig.app.json vite.config.ts Makefile",
            ),
            (
                Role::Source,
                "src/a.ts schema.sql a.css Dockerfile src/prompts/a.md src/lib.rs docs/conf.py \
                 next.config.js src/notice.ts src/latest.py .github/workflows/ci.yml",
            ),
        ] {
            for path in paths.split_whitespace() {
                assert_eq!(Role::of(path), role, "{path}");
            }
        }
    }
}
