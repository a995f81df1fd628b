//! The paths at which loops keep plans.

use crate::parse::code::folders;
use crate::util::text::{self, is_among, words};

const ARCHIVE_WORDS: &str =
    "archive archives archived old backup backups bak completed done history previous";

/// Folders that contain examples, fixtures and the like, rather than a plan that is in use.
const FOREIGN_FOLDERS: &str = "target example examples sample samples template templates \
    fixture fixtures test tests testdata __tests__ __fixtures__ skills commands prompts";

const FOREIGN_WORDS: &str = "example sample template schema tmpl";

/// The folders in which a name as common as `tasks.json` or `plan.md` counts as a plan.
const LOOP_FOLDERS: &str = "ralph .ralph .agent .agents";

/// Whether this path could be the plan that a loop is using.
pub fn is_candidate(path: &str) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let Some((stem, extension)) = name.rsplit_once('.') else {
        return false;
    };
    let is_json = is_among(extension, "json jsonl jsonc");
    if !is_json && !extension.eq_ignore_ascii_case("md") {
        return false;
    }
    let is_named = |names: &str| {
        names.split(' ').any(|name| {
            let mut ours = words(stem);
            words(name).all(|word| ours.next().is_some_and(|our| our.eq_ignore_ascii_case(word)))
                && ours.next().is_none()
        })
    };
    let in_loop_folder = || is_among(text::last_name(folder), LOOP_FOLDERS);
    // In other folders, `features.json` and `user_stories.json` are an application's own data.
    let in_plan_folder =
        || folder.is_empty() || in_loop_folder() || is_among(folder, "plans tasks");
    let is_plan = if is_json {
        words(stem).any(|word| word.eq_ignore_ascii_case("prd"))
            || is_named("feature_list featurelist")
            || (is_named("features user_stories") && in_plan_folder())
            || (is_named("tasks stories plan") && in_loop_folder())
    } else {
        is_named("implementation_plan fix_plan ralph_task ralph_tasks ralph_plan prd")
            || (is_named("tasks plan todo") && in_loop_folder())
    };
    is_plan && is_in_use(path)
}

/// Whether a file at this path is in use, rather than archived, an example or part of a dependency.
pub fn is_in_use(path: &str) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let is_foreign = |name| {
        is_among(name, FOREIGN_FOLDERS)
            || folders::is_dependencies(name)
            || folders::is_output(name)
    };
    !is_archived(path)
        && !folder.split('/').any(is_foreign)
        && !words(name).any(|word| is_among(word, FOREIGN_WORDS))
}

/// Whether the path lies in an archive folder or is named as an archive.
pub fn is_archived(path: &str) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    // `specs/order-history/` is a task, so such words count only as a folder's whole name.
    let is_archive = |part: &str| {
        is_among(part.trim_matches(['.', '_']), ARCHIVE_WORDS)
            || words(part).next_back().is_some_and(|word| is_among(word, "archive archives"))
            || words(part).next().is_some_and(|word| word.eq_ignore_ascii_case("archived"))
    };
    folder.split('/').any(is_archive)
        || words(name)
            .any(|word| is_among(word, ARCHIVE_WORDS) && !word.eq_ignore_ascii_case("history"))
}
