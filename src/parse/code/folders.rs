//! The names of folders that hold dependencies or build output.

/// Other people's code, installed or copied in.
#[rustfmt::skip]
const DEPENDENCIES: &[&str] = &[
    "node_modules", "bower_components", "vendor", "third_party", "site-packages", ".venv", "venv",
    ".yarn",
];

/// What builds and test runs write.
#[rustfmt::skip]
const OUTPUT: &[&str] = &[
    "dist", "_build", ".next", ".nuxt", ".output", ".svelte-kit", ".astro", ".turbo", ".vite",
    ".vite-temp", ".cache", ".parcel-cache", ".gradle", ".tox", ".nox", "__pycache__",
    ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", "htmlcov", "lcov-report",
    ".nyc_output", "playwright-report", "test-results", "storybook-static", "CMakeFiles",
];

/// These hold output at the top of a project, but are ordinary module names under `src/`.
const OFTEN_OUTPUT: &[&str] = &["build", "out", "target", "coverage", "obj"];

pub fn is_dependencies(name: &str) -> bool {
    DEPENDENCIES.contains(&name)
}

pub fn is_output(name: &str) -> bool {
    OUTPUT.contains(&name)
}

pub fn may_be_output(name: &str) -> bool {
    is_output(name) || OFTEN_OUTPUT.contains(&name)
}
