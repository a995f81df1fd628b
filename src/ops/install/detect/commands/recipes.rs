//! The recipes in a Makefile or a justfile.

use super::super::files::{Files, fits, join};
use super::super::stacks;
use super::{Call, Started};

/// How deep variables may be defined by other variables.
const MAX_NESTING: usize = 3;

/// Whether make or just has a recipe of this name in `folder`.
pub fn exists(files: &Files, folder: &str, program: &str, name: &str) -> bool {
    read(files, folder, program).is_some_and(|text| script(&text, program, name).is_some())
}

/// The recipes that a command runs. `None` unless it is make or just, and they can be read.
pub fn calls(files: &Files, started: &Started) -> Option<Vec<Call>> {
    let program = Some(started.program()).filter(|program| fits(program, "make just"))?;
    let folder = join(&started.folder, started.values_of("-C --directory").first().unwrap_or(&""));
    let text = read(files, &folder, program)?;
    let scripts = started.words[1..].iter().filter_map(|name| script(&text, program, name));
    let calls: Vec<_> = scripts.map(|script| Call::new(&folder, &script)).collect();
    (!calls.is_empty()).then_some(calls)
}

fn read(files: &Files, folder: &str, program: &str) -> Option<String> {
    files.read(folder, stacks::named(program)?.manifest_in(files, folder)?)
}

/// A recipe as a shell script: the recipes that it needs, and then its own lines.
fn script(text: &str, program: &str, name: &str) -> Option<String> {
    let text = text.replace("\\\n", " ");
    let mut lines = text.lines();
    let needs = lines.find_map(|line| {
        let (names, rest) = line.split_once(':').filter(|_| !line.starts_with([' ', '\t', '#']))?;
        let rest = rest.trim_start_matches(':');
        // After a recipe's name, just has its parameters, and make has other targets.
        let mut names = names.trim_start_matches('@').split_whitespace();
        let is_named = match program {
            "just" => names.next() == Some(name),
            _ => !names.clone().any(|it| it.contains('=')) && names.any(|it| it == name),
        };
        (is_named && !rest.starts_with('=')).then(|| rest.split('#').next())?
    })?;
    let own = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t']));
    let own =
        own.map(|line| with_variables(&text, line.trim().trim_start_matches(['@', '-', '+'])));
    let needed = needs.split_whitespace().map(|needed| format!("{program} {needed}"));
    // Each line has a shell of its own.
    Some(needed.chain(own).map(|line| format!("({line}\n)\n")).collect())
}

/// Fills in make's `$(NAME)`. One that the file does not define, such as `$(MAKE)`, mostly stands
/// for the program of that name.
fn with_variables(text: &str, line: &str) -> String {
    let value = |name: &str| {
        let defined = text.lines().find_map(|line| {
            line.strip_prefix(name)?.trim_start_matches([' ', '\t', ':', '?']).strip_prefix('=')
        });
        defined.map_or(name.to_lowercase(), |value| value.trim().to_owned())
    };
    (0..MAX_NESTING).fold(line.to_owned(), |line, _| {
        let mut pieces = line.split("$(");
        let start = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(start, |done, piece| match piece.split_once(')') {
            Some((name, rest)) => done + &value(name) + rest,
            None => done + piece,
        })
    })
}
