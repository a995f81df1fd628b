//! The wording by which a comment or a message gives a stub away.

use std::sync::LazyLock;

use memchr::memmem;

use super::tree::among;
use crate::util::text::{is_among, words};

const ACTIONS: &str =
    "implement send call save persist store fetch load integrate wire connect trigger sync delete";

/// Whether any line could give a stub away. A text with no such line need not be parsed.
pub fn may_have_stub(text: &str) -> bool {
    static SIGNS: LazyLock<[memmem::Finder; 22]> = LazyLock::new(|| {
        [
            "TODO",
            "FIXME",
            "todo!",
            "mplement",
            "NOT_IMPLEMENTED",
            "ould ",
            "n a real ",
            "or now",
            "n production",
            "laceholder ",
            " Placeholder",
            "Stub",
            "STUB",
            "stub:",
            "stub called",
            "API fetch",
            "[MOCK]",
            "imulat",
            "supported yet",
            "API call",
            "oming soon",
            "n a full ",
        ]
        .map(memmem::Finder::new)
    });
    SIGNS.iter().any(|sign| {
        let mut rest = text;
        while let Some(at) = sign.find(rest.as_bytes()) {
            let from_line = &rest[rest[..at].rfind('\n').map_or(0, |it| it + 1)..];
            let (line, after) = from_line.split_once('\n').unwrap_or((from_line, ""));
            if is_telling(line) {
                return true;
            }
            rest = after;
        }
        false
    })
}

pub fn is_telling(line: &str) -> bool {
    promises_work(line)
        || pretends(line)
        || admits_simulation(line)
        || line.contains("todo!")
        || (line.contains("TODO") && words(line).any(|it| among(it, "throw raise panic")))
        || says_unimplemented(line)
        || says_coming_soon(line)
}

pub fn says_coming_soon(text: &str) -> bool {
    text.to_lowercase().contains("coming soon")
}

/// Whether a comment begins by leaving the work for later, as "TODO" and "Placeholder" do.
pub fn puts_off(comment: &str) -> bool {
    words(comment).next().is_some_and(|it| among(it, "TODO FIXME Placeholder"))
}

pub fn says_unimplemented(text: &str) -> bool {
    let text = text.to_lowercase();
    let signs = "not implemented|not yet implemented|notimplemented|not_implemented|unimplemented|\
        implement me\"|implement me'|not supported yet";
    signs.split('|').any(|it| text.contains(it)) && !text.contains("this platform")
}

pub fn promises_work(comment: &str) -> bool {
    let text = comment.to_lowercase();
    // One of several implementations may lack a method on purpose: "not implemented for SQLite".
    let is_unsupported =
        ["not implemented for", "this platform"].iter().any(|it| text.contains(it))
            && !text.contains("for now");
    let is_value = ["'TODO", "\"TODO\"", "TODO,"].iter().any(|it| comment.contains(it))
        && !comment.contains("TODO:");
    (words(comment).any(|it| among(it, "TODO FIXME")) && !is_value)
        || is_labelled_as_stub(&text)
        || (text.contains("not implemented") && !is_unsupported)
        || [
            "in a real ",
            "real implementation",
            "placeholder implementation",
            "placeholder for",
            "is a placeholder",
            "stub implementation",
            "not yet implemented",
            "implement later",
            "not_implemented",
        ]
        .iter()
        .any(|it| text.contains(it))
}

/// Whether a comment or a string begins like "Placeholder", "[STUB]" or "Simulate sending".
fn is_labelled_as_stub(text: &str) -> bool {
    let labels = "placeholder stub simulate simulating simulated";
    let starts = ["// ", "# ", "\"\"\""].iter().filter_map(|it| text.trim_start().strip_prefix(it));
    let is_comment = |it: &str| {
        it.starts_with("in production") || words(it).next().is_some_and(|it| among(it, labels))
    };
    let is_message = |it: &str| {
        ["[stub]", "[mock]", "stub:", "simulating "].iter().any(|label| it.starts_with(label))
    };
    starts.into_iter().any(is_comment)
        || text.contains("stub called")
        || text.split(['"', '\'', '`']).skip(1).any(is_message)
}

/// Whether a comment says that the code beside it is not the real thing, as in "In a real app this
/// would save the key" or "For now, simulate the payment".
pub fn admits_simulation(comment: &str) -> bool {
    let text = comment.to_lowercase();
    let has = |list| words(&text).any(|word| among(word, list));
    let says = |phrases: &[&str]| phrases.iter().any(|it| text.contains(it));
    let stand_ins = "simulate simulated simulating mock mocked fake dummy hardcode hardcoded \
        placeholder stub pretend";
    let imagines = says(&["in a real ", "in a full ", "real implementation", "in production"]);
    let would = ["this would", "these would", "we would", "it would", "you would"];
    (imagines && says(&would) && !has("better ideally"))
        || (says(&["in a real app", "in a real implementation"]) && has(ACTIONS))
        || says(&["simulate api call", "simulate an api call", "simulate api fetch"])
        || ((imagines || says(&["for now"])) && has(stand_ins))
        || (says(&["for now"])
            && says(&[
                "just log",
                "log the intent",
                "return empty",
                "show success",
                "return success",
            ]))
        || says(&["placeholder implementation", "stub implementation", "mock implementation"])
        || (has("todo fixme") && has("real actual actually") && has("implement replace"))
}

/// Whether a comment is a TODO for something that the code should do, as "TODO: send the mail" is.
pub fn defers_step(comment: &str) -> bool {
    let mut words = words(comment).skip_while(|it| !among(it, "TODO FIXME")).skip(1);
    words.find(|it| !is_among(it, "actually")).is_some_and(|it| is_among(it, ACTIONS))
}

/// Whether a string begins like "Would send" or "[mail] would upload".
pub fn pretends(text: &str) -> bool {
    let effects = "send post upload charge notify email call publish save store deliver trigger sync create delete execute";
    // The string may begin with `\n`.
    let mut words = words(text).skip_while(|it| !is_among(it, "would nWould")).skip(1);
    words
        .find(|it| !is_among(it, "now be have"))
        .is_some_and(|it| is_among(it, effects) || it == "sent")
}
