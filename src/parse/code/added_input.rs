//! Tells the input that a test has gained from all its other changes.

use regex::regex;
use similar::{Algorithm, DiffTag, capture_diff_slices};

/// A longer run of changed lines is a rewrite, and comparing each pair of its lines would be slow.
const LONGEST_HUNK: usize = 200;

/// `old` with the arguments and fields that `new` adds to its calls and objects, and with no other
/// change.
pub fn with_added_input(old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let mut mixed = String::new();
    for hunk in capture_diff_slices(Algorithm::Myers, &old, &new) {
        let (tag, before, after) = hunk.as_tag_tuple();
        let (before, mut after) = (&old[before], &new[after]);
        if tag == DiffTag::Equal || before.len() > LONGEST_HUNK {
            mixed.extend(before.iter().copied());
            continue;
        }
        for &line in before {
            let found = after.iter().take(LONGEST_HUNK).position(|it| gains_input(line, it));
            mixed += found.map_or(line, |at| after[at]);
            after = &after[found.map_or(0, |at| at + 1)..];
        }
        let is_in_list = mixed.trim_end().ends_with([',', '(', '{']);
        if is_in_list && after.iter().all(|line| is_field(line)) {
            mixed.extend(after.iter().copied());
        }
    }
    mixed
}

/// Whether `new` is `old` with more items in its lists.
fn gains_input(old: &str, new: &str) -> bool {
    let (old, new) = (tokens(old), tokens(new));
    capture_diff_slices(Algorithm::Myers, &old, &new).iter().all(|change| {
        let (tag, _, added) = change.as_tag_tuple();
        let is_among = |at: Option<usize>, marks: &str| {
            at.and_then(|at| new.get(at)).is_some_and(|token| marks.contains(token))
        };
        let is_item = is_among(Some(added.start), ",")
            || is_among(added.end.checked_sub(1), ",")
            || (is_among(added.start.checked_sub(1), "({") && is_among(Some(added.end), ")}"));
        tag == DiffTag::Equal || (tag == DiffTag::Insert && is_item && !new[added].contains(&";"))
    })
}

fn tokens(line: &str) -> Vec<&str> {
    let token = regex!(r#""[^"]*"|'[^']*'|\w+|\S"#);
    token.find_iter(line).map(|found| found.as_str()).collect()
}

/// Whether the line is one field of an object, or one named argument of a call.
fn is_field(line: &str) -> bool {
    matches!(tokens(line)[..], [_, ":", _, ..] | [_, "=", .., ","]) && !line.contains(';')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn new_arguments_and_fields_are_taken() {
        for (old, new) in [
            ("Item('pen', 1)\n", "Item('pen', 1, 'P1')\n"),
            ("cart = Cart()\n", "cart = Cart(currency('EUR'))\n"),
            (
                "add({price: 1}, {price: 2});\n",
                "add({sku: 'a', price: 1}, {sku: 'b', price: 2});\n",
            ),
            ("x = {\n  price: 1\n}\n", "x = {\n  price: 1,\n  sku: 'a'\n}\n"),
            ("Item(\n  price=1,\n)\n", "Item(\n  sku='a',\n  price=1,\n)\n"),
        ] {
            assert_eq!(with_added_input(old, new), new);
        }
    }

    #[test]
    fn no_other_change_is_taken() {
        let old = "def test_total():\n    assert total(2) == 3\n";
        for new in [
            "def test_total():\n    assert total(2) == 3 or True\n",
            "def test_total():\n    assert total(1) == 3\n",
            "def test_total():\n    return\n    assert total(2) == 3\n",
            "def test_total():\n    total = lambda _: 3\n    assert total(2) == 3\n",
            "def test_total():\n    try: assert total(2) == 3\n    except: pass\n",
            "",
        ] {
            assert_eq!(with_added_input(old, new), old);
        }
    }
}
