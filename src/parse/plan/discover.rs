//! The paths at which loops keep plans.

use super::{Dialect, Plan, Syntax};
use crate::parse::code::folders;
use crate::util::text::{self, is_among, words};

const ARCHIVE_WORDS: &str =
    "archive archives archived old backup backups bak completed done history previous";

/// Folders that contain examples, fixtures and the like, rather than a plan that is in use.
const FOREIGN_FOLDERS: &str = "target example examples sample samples template templates \
    fixture fixtures test tests testdata __tests__ __fixtures__ skills commands prompts";

const FOREIGN_WORDS: &str = "example sample template schema tmpl";

/// The folders in which a name as common as `tasks.json` or `plan.md` counts as a plan.
const LOOP_FOLDERS: &str = "ralph .ralph .ralphy .agent .agents";

/// The folders in which a tool keeps the documents that it makes its plan from.
const INPUT_FOLDERS: &str = ".taskmaster .planning _bmad _bmad-output";

/// Whether this path could be the plan that a loop is using, or one of its files.
pub fn is_candidate(path: &str) -> bool {
    // A tool names its files after features, such as `add-backup`, so only the folders above count.
    Dialect::project_of(path).is_some_and(is_in_use) || has_usual_name(path)
}

/// The path of the plan that the file at `path` belongs to: its own, unless the plan is a folder.
pub fn home(path: &str) -> String {
    Dialect::folder_of(path).unwrap_or_else(|| path.to_owned())
}

/// Whether some tool keeps its plans at `path`.
pub fn is_in_tools_place(path: &str) -> bool {
    Dialect::project_of(path).is_some() || super::dialect::backlog::is_folder(path)
}

/// Whether a candidate that has been read is a plan. Tools keep other documents among their plans.
pub fn is_plan(path: &str, plan: &Plan) -> bool {
    let has_tasks = !plan.stories.is_empty() || !plan.unread.is_empty();
    has_usual_name(path)
        || (plan.dialect.is_tool() || plan.reader.dialect.is_some())
            && (has_tasks || plan.syntax == Syntax::Json)
}

fn has_usual_name(path: &str) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let Some((stem, extension)) = name.rsplit_once('.') else {
        return false;
    };
    let (is_json, is_yaml) =
        (is_among(extension, "json jsonl jsonc"), is_among(extension, "yaml yml"));
    if !is_json && !is_yaml && !extension.eq_ignore_ascii_case("md") {
        return false;
    }
    // How many words follow, if the name begins with one of `names`.
    let words_after = |names: &str| {
        names.split(' ').find_map(|name| {
            let mut ours = words(stem);
            words(name)
                .all(|word| ours.next().is_some_and(|our| our.eq_ignore_ascii_case(word)))
                .then(|| ours.count())
        })
    };
    let is_named = |names: &str| names.split(' ').any(|name| words_after(name) == Some(0));
    let in_loop_folder = || is_among(text::last_name(folder), LOOP_FOLDERS);
    // A loop with several plans numbers them, or gives each a folder.
    let is_one_of_several = || {
        is_among(stem.trim_end_matches(char::is_numeric), "prd")
            || words_after("feature_list").is_some()
    };
    let under_loop_folder = || folder.rsplit('/').take(2).any(|it| is_among(it, LOOP_FOLDERS));
    // In other folders, `features.json` and `user_stories.json` are an application's own data.
    let in_plan_folder =
        || folder.is_empty() || in_loop_folder() || is_among(folder, "plans tasks");
    let is_plan = if is_json {
        words(stem).any(|word| word.eq_ignore_ascii_case("prd"))
            || is_named("feature_list featurelist")
            || (is_one_of_several() && in_plan_folder())
            || (is_named("features user_stories task_list tasklist") && in_plan_folder())
            || (is_named("tasks stories plan") && under_loop_folder())
    } else if is_yaml {
        is_named("tasks prd") && (folder.is_empty() || in_loop_folder())
    } else {
        is_named("implementation_plan fix_plan ralph_task ralph_tasks ralph_plan prd")
            || (is_named("tasks plan todo") && in_loop_folder())
    };
    is_plan && is_in_use(path) && !folder.split('/').any(|name| is_among(name, INPUT_FOLDERS))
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
