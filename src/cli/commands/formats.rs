//! The options that choose the form of a report, shared by `audit` and `review`.

use std::fs;
use std::path::{Path, PathBuf};

use super::Session;
use crate::cli::output::Page;
use crate::git::Repo;
use crate::util::error::{Context, Error, Result};

#[derive(clap::Args)]
pub struct Formats {
    /// Also write the report as one HTML page that works offline
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print Markdown, for the body of a pull request
    #[arg(long, conflicts_with = "json")]
    pub markdown: bool,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

impl Formats {
    /// Writes the page, if one was asked for. `render` is given the project's name.
    pub(super) fn write_html(
        &self,
        session: &Session,
        repo: &Repo,
        render: impl FnOnce(&str) -> askama::Result<String>,
    ) -> Result<()> {
        let Some(file) = &self.html else { return Ok(()) };
        let folder = repo.work_dir().unwrap_or(repo.git_dir()).file_name().unwrap_or_default();
        let page = render(&folder.to_string_lossy()).cannot("make the page")?;
        write_page(&session.dir.join(file), &page)?;
        session.tell(Page::default().line(&format!("Wrote {}", file.display())));
        Ok(())
    }
}

/// Overwrites only an HTML file, so that a mistyped argument cannot destroy a plan or source file.
fn write_page(path: &Path, page: &str) -> Result<()> {
    const HINT: &str = "name an .html file in a folder that exists, as in: --html report.html";
    let has_content = fs::metadata(path).is_ok_and(|found| found.is_file() && found.len() > 0);
    if has_content && !path.extension().is_some_and(|end| end == "html" || end == "htm") {
        let refusal = format!("{} exists and is not an .html file, so it is kept", path.display());
        return Err(Error::invalid(refusal).hint(HINT));
    }
    fs::write(path, page)
        .cannot(format_args!("write {}", path.display()))
        .map_err(|error| error.hint(HINT))
}
