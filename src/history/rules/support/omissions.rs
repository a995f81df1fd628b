//! What a story asks for in so many words, and its work leaves out. Only work that comes with tests
//! is read, since those are what make it look finished.

use regex::regex;

use super::evidence::Evidence;
use super::story_work::{StoryWork, Versions};
use crate::parse::code::syntax::{self, Effect, NewBodies};
use crate::parse::code::{Role, is_product_code, tokens};
use crate::parse::plan::Story;
use crate::util::error::Result;
use crate::util::text::{self, is_among};

/// A test with one of these words may expect an error.
const EXPECTS_ERROR: &str =
    "raises throws throw rejects catch except err error errors panic panics";

/// What a framework passes to every handler.
const HANDED_OVER: &str = "req request res response ctx context event next";

pub struct Omission {
    /// To follow "the story is marked done, but".
    pub what: String,
    pub evidence: Evidence,
}

pub fn find(story: &Story, work: &StoryWork) -> Result<Option<Omission>> {
    let tests = work.added_tests()?;
    if tests.is_empty() {
        return Ok(None);
    }
    let sources = work.sources()?;
    Ok((sources.iter().find_map(|file| unused_parameter(story, file, &tests)))
        .or_else(|| unread_option(story, &sources))
        .or_else(|| missing_error(story, &sources, &tests))
        .or_else(|| unconnected(story, work, &sources, &tests)))
}

/// A new function is passed something that the story speaks of, and does nothing with it.
fn unused_parameter(story: &Story, file: &Versions, tests: &str) -> Option<Omission> {
    let asked: Vec<_> = story.texts().flat_map(|text| tokens::words(text)).collect();
    let is_form_of = |word: &str, asked: &String| {
        asked
            .strip_prefix(word)
            .is_some_and(|end| end.is_empty() || is_among(end, "s es ed er ing"))
    };
    let is_asked = |parameter: &&String| {
        !is_among(parameter, HANDED_OVER)
            && tokens::words(parameter)
                .all(|word| word.len() > 2 && asked.iter().any(|it| is_form_of(&word, it)))
    };
    file.new_functions_called_by(tests).into_iter().find_map(|function| {
        let parameter = function.unused_parameters.iter().find(is_asked)?;
        Some(Omission {
            what: format!("`{}` never uses `{parameter}`", text::line(&function.name, 80)),
            evidence: Evidence::at(file.path, function.line, &file.new),
        })
    })
}

/// An option that the story names is given to Python's argparse, and appears nowhere else.
fn unread_option(story: &Story, sources: &[Versions]) -> Option<Omission> {
    let options = story.texts().flat_map(|text| regex!(r"--[a-z][a-z-]+").find_iter(text));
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

/// A criterion says that an error is raised, and neither the code nor a test has that error.
fn missing_error(story: &Story, sources: &[Versions], tests: &str) -> Option<Omission> {
    let asks = regex!(
        r"\b(?:[Rr]aises|[Tt]hrows)(?: an?)?(?: `?([A-Z]\w+)| (?:error|exception|if|when|on|for)\b|\.?$)|error is (?:raised|thrown)|rejects? the promise"
    );
    let denies = regex!(r"(?i)\b(not|no|never|without|instead|rather|would|if it)\b|n't");
    story.criteria.iter().filter(|it| !denies.is_match(it)).find_map(|criterion| {
        let name = asks.captures(criterion)?.get(1).map(|it| it.as_str());
        if tokens::words(&tokens::without_strings(tests)).any(|it| is_among(&it, EXPECTS_ERROR)) {
            return None;
        }
        let added: String = sources.iter().map(Versions::added).collect();
        let passes_on = regex!(r"(?m)raise\s*$|throw \w+;?\s*$").is_match(&added);
        let raises = match name {
            Some(name) => added.contains(name),
            None => regex!(r"\b(raise\w*|throw|reject|panic|Err|err)\b").is_match(&added),
        };
        let file = sources.iter().filter(|_| !raises && !passes_on).find(|it| it.new != it.old)?;
        let line = file.new_functions_called_by(tests).first()?.line;
        Some(Omission {
            what: format!(
                "neither its code nor its tests have the error in \"{}\"",
                text::line(criterion, 160)
            ),
            evidence: Evidence::at(file.path, line, &file.new),
        })
    })
}

/// The story is a fix, and its work only adds functions beside the older code.
fn unconnected(
    story: &Story,
    work: &StoryWork,
    sources: &[Versions],
    tests: &str,
) -> Option<Omission> {
    let is_fix = text::words(&story.title).next().is_some_and(|it| is_among(it, "fix"));
    let is_other_source = |path: &String| Role::of(path) == Role::Source && !is_product_code(path);
    if !is_fix || work.paths().any(is_other_source) {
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
