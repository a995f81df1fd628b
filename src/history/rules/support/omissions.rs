//! What a story asks for in so many words, and its work leaves out. Only work that comes with tests
//! is read, since those are what make it look finished.

use regex::regex;

use super::evidence::Evidence;
use super::story_work::{StoryWork, Versions};
use super::topic::Topic;
use crate::parse::code::syntax::{self, Effect, NewBodies};
use crate::parse::code::{Role, is_product_code, tokens};
use crate::parse::plan::Story;
use crate::util::error::Result;
use crate::util::text::{self, is_among};

/// A test with one of these words may expect an error.
const EXPECTS_ERROR: &str =
    "raises throws throw rejects catch except err error errors panic panics";

const DENIALS: &str = "not no never without instead rather would";

/// What a framework passes to every handler.
const HANDED_OVER: &str = "req request res response ctx context event next";

pub struct Omission {
    /// To follow "the story is marked done, but".
    pub what: String,
    pub evidence: Evidence,
}

pub fn find(story: &Story, work: &StoryWork) -> Result<Option<Omission>> {
    if !work.may_have_tests() {
        return Ok(None);
    }
    let (sources, words) =
        (work.sources()?, Vec::from_iter(story.texts().flat_map(|it| tokens::words(it))));
    let is_asked = |parameter: &str| is_spoken_of(parameter, &words);
    let is_suspect = |added: &str| {
        syntax::may_ignore_parameter(added, is_asked) || syntax::may_have_empty_function(added)
    };
    let suspects = sources.iter().filter(|file| is_suspect(&file.added()));
    let (suspects, errors) = (Vec::from_iter(suspects), errors_asked_for(story));
    let option = unread_option(story, &sources);
    if suspects.is_empty() && errors.is_empty() && option.is_none() && !is_fix(story) {
        return Ok(None);
    }
    let tests = work.added_tests()?;
    Ok((suspects.iter().find_map(|file| idle_function(file, &tests, story, is_asked)))
        .or(option)
        .or_else(|| errors.iter().find_map(|error| missing_error(error, &sources, &tests)))
        .or_else(|| is_fix(story).then(|| unconnected(work, &sources, &tests))?)
        .filter(|_| !tests.is_empty()))
}

/// Whether each word of a parameter's name is among the story's `words`, give or take an ending.
fn is_spoken_of(parameter: &str, words: &[String]) -> bool {
    let is_ending = |end: &str| end.is_empty() || is_among(end, "s es ed er ing");
    let is_there = |word: String| {
        word.len() > 2 && words.iter().any(|it| it.strip_prefix(&word).is_some_and(is_ending))
    };
    !is_among(parameter, HANDED_OVER) && tokens::words(parameter).all(is_there)
}

/// A new function that is named after the story does nothing, or one does nothing with a parameter
/// that the story speaks of.
fn idle_function(
    file: &Versions,
    tests: &str,
    story: &Story,
    is_asked: impl Fn(&str) -> bool,
) -> Option<Omission> {
    file.new_functions_called_by(tests).into_iter().find_map(|function| {
        let what = match function.is_empty && Topic::of_title(story).covers(&function.name) {
            true => "does nothing".into(),
            false => format!(
                "never uses `{}`",
                function.unused_parameters.iter().find(|it| is_asked(it))?
            ),
        };
        Some(Omission {
            what: format!("`{}` {what}", text::line(&function.name, 80)),
            evidence: Evidence::at(file.path, function.line, &file.new),
        })
    })
}

/// An option that the story names is given to Python's argparse, and appears nowhere else.
fn unread_option(story: &Story, sources: &[Versions]) -> Option<Omission> {
    let texts = story.texts().filter(|text| text.contains("--"));
    let options = texts.flat_map(|text| regex!(r"--[a-z][a-z-]+").find_iter(text));
    options.map(|it| it.as_str()).find_map(|option| {
        let last_word = tokens::words(option).last()?;
        let has_it = |line: &str| line.to_lowercase().contains(&last_word);
        let mut lines = sources.iter().flat_map(|file| {
            let lines = (1..).zip(file.new.lines()).filter(|it| has_it(it.1));
            lines.map(|(number, line)| Evidence::new(file.path, number, line))
        });
        let (Some(evidence), None) = (lines.next(), lines.next()) else { return None };
        // The options may be handed on as a whole.
        let is_handed_on = |file: &Versions| regex!(r"vars\(|dest=").is_match(&file.new);
        (evidence.text.contains("add_argument(") && !sources.iter().any(is_handed_on))
            .then(|| Omission { what: format!("nothing reads the option `{option}`"), evidence })
    })
}

/// Each criterion that says that an error is raised, with the error's name if it gives one.
fn errors_asked_for(story: &Story) -> Vec<(&str, Option<&str>)> {
    let asks = || {
        regex!(
            r"\b(?:[Rr]aises|[Tt]hrows)(?: an?)?(?: `?([A-Z]\w+)| (?:error|exception|if|when|on|for)\b|\.?$)|error is (?:raised|thrown)|rejects? the promise"
        )
    };
    let denies = |text| text::words(text).any(|it| is_among(it, DENIALS)) || text.contains("n't");
    // Compiling the pattern would slow every commit that finishes a story.
    let may_ask = |text: &&String| ["aise", "hrow", "reject"].iter().any(|it| text.contains(it));
    let criteria = story.criteria.iter().filter(may_ask).filter(|it| !denies(it));
    criteria
        .filter_map(|it| Some((&**it, asks().captures(it)?.get(1).map(|it| it.as_str()))))
        .collect()
}

/// Neither the code nor a test has the error that a criterion asks for.
fn missing_error(
    &(criterion, name): &(&str, Option<&str>),
    sources: &[Versions],
    tests: &str,
) -> Option<Omission> {
    let added: String = sources.iter().map(Versions::added).collect();
    let is_expected =
        tokens::words(&tokens::without_strings(tests)).any(|it| is_among(&it, EXPECTS_ERROR));
    let is_passed_on = regex!(r"(?m)raise\s*$|throw \w+;?\s*$").is_match(&added);
    let is_raised = match name {
        Some(name) => added.contains(name),
        None => tokens::words(&added).any(|it| is_among(&it, "raise throw reject panic err")),
    };
    if is_expected || is_passed_on || is_raised {
        return None;
    }
    let file = sources.iter().find(|it| it.new != it.old)?;
    let line = file.new_functions_called_by(tests).first()?.line;
    Some(Omission {
        what: format!(
            "neither its code nor its tests have the error in \"{}\"",
            text::line(criterion, 160)
        ),
        evidence: Evidence::at(file.path, line, &file.new),
    })
}

fn is_fix(story: &Story) -> bool {
    text::words(&story.title).next().is_some_and(|it| is_among(it, "fix"))
}

/// The work only adds functions beside the older code, which is no way to fix that.
fn unconnected(work: &StoryWork, sources: &[Versions], tests: &str) -> Option<Omission> {
    if work.paths().any(|path| Role::of(path) == Role::Source && !is_product_code(path)) {
        return None;
    }
    let side = |text| Some(text).filter(|it: &&str| !it.is_empty());
    let changes = sources.iter().map(|it| syntax::Change {
        path: it.path,
        before: side(&it.old),
        after: side(&it.new),
    });
    let edits = syntax::without_work(&Vec::from_iter(changes), NewBodies::Kept, &|_| None);
    let is_read = edits.files.iter().all(|it| matches!(it, syntax::Rebuilt::Text(_)));
    let mut sources = sources.iter().filter(|_| is_read && edits.effect != Effect::Behaviour);
    sources.find_map(|file| {
        // A new method, such as `toString`, may change what older code does.
        let function = file.new_functions_called_by(tests).into_iter().find(|it| !it.is_method)?;
        Some(Omission {
            what: format!(
                "it changes no older code, and only tests call `{}`",
                text::line(&function.name, 80)
            ),
            evidence: Evidence::at(file.path, function.line, &file.new),
        })
    })
}
