//! Parses the JSON of a plan. The grammar is strict, except that comments are allowed.

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::{ParseError, ParseErrorKind};
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};

use crate::parse::plan::format::Fault;

const DEPTH_LIMIT: usize = 64;

/// The other extensions are refused, because they would break a loop script that uses `jq`.
const STRICT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// The value in `text`, or `None` if the text has only whitespace and comments.
pub fn value(text: &str) -> Result<Option<Value<'_>>, Fault> {
    let parsed = parse_to_ast(text, &CollectOptions::default(), &STRICT);
    let value = parsed.map_err(|error| explain(&error, text))?.value;
    match value.as_ref().and_then(|value| too_deep(value, 1)) {
        Some(offset) => Err(depth_fault(offset)),
        None => Ok(value),
    }
}

pub fn document(text: &str) -> Result<Value<'_>, Fault> {
    value(text)?.ok_or_else(|| Fault::new("the file is empty; a plan with no stories is `[]`"))
}

/// How many levels of brackets `value` has.
pub fn depth(value: &Value) -> usize {
    match value {
        Value::Array(array) => 1 + array.elements.iter().map(depth).max().unwrap_or(0),
        Value::Object(map) => 1 + map.properties.iter().map(|p| depth(&p.value)).max().unwrap_or(0),
        _ => 0,
    }
}

fn too_deep(value: &Value, level: usize) -> Option<usize> {
    let deeper = |child| too_deep(child, level + 1);
    match value {
        Value::Array(_) | Value::Object(_) if level > DEPTH_LIMIT => Some(value.start()),
        Value::Array(array) => array.elements.iter().find_map(deeper),
        Value::Object(object) => object.properties.iter().find_map(|p| deeper(&p.value)),
        _ => None,
    }
}

fn depth_fault(offset: usize) -> Fault {
    Fault::at(offset, format!("the plan is nested deeper than the limit of {DEPTH_LIMIT} levels"))
}

fn explain(error: &ParseError, text: &str) -> Fault {
    let offset = error.range().start;
    let rest = text.get(offset..).unwrap_or_default();
    let opening = text.find(['{', '[']).unwrap_or(text.len());
    let cause = match error.kind() {
        ParseErrorKind::NestingDepthExceeded => return depth_fault(offset),
        _ if rest.trim_start().starts_with("<<<<<<<") => "a merge conflict is unresolved".into(),
        _ if offset < opening => "there is text before the opening `{` or `[`".into(),
        ParseErrorKind::MultipleRootJsonValues => "text follows the closing bracket".into(),
        ParseErrorKind::TrailingCommasNotAllowed => "a trailing comma must be removed".into(),
        ParseErrorKind::ExpectedComma => "a comma is missing".into(),
        kind => {
            let mut cause = kind.to_string();
            if let Some(first) = cause.get_mut(..1) {
                first.make_ascii_lowercase();
            }
            cause
        }
    };
    Fault::at(offset, format!("broken JSON: {cause}"))
}
