//! Failures that say only that something is not there.

use std::sync::LazyLock;

use regex::Regex;

const MISSING_NAME: &[&str] = &[
    // Python
    r"\b(ImportError|ModuleNotFoundError|NameError)\b",
    r"(module|type object) '[^']+' has no attribute|does not have the attribute",
    r"AttributeError: '(?:[A-MO-Z_]|N[^o]|No[^n])\w*' object has no attribute",
    r"got an unexpected keyword argument|fixture '[^']+' not found",
    // JavaScript and TypeScript
    r"is not a (function|constructor)|ReferenceError: .* is not defined",
    r"Cannot find (module|package|name)|Failed to (resolve import|load url)|Could not resolve",
    r"does not provide an export named|[Ee]xport (named )?'[^']+' not found|has no exported member",
    r"Property '[^']+' does not exist on type",
    // Go
    r"\bundefined: |undefined \(type |unknown field \w+ in struct|no required module provides",
    r"is not in (std|GOROOT)|no non-test Go files",
    // Rust
    r"error\[E0(405|412|422|425|432|433|531|560|583|599|609)\]",
    // Java, Kotlin, C#, Swift and C
    r"cannot find symbol|package \S+ does not exist|[Uu]nresolved reference",
    r"NoClassDefFoundError|ClassNotFoundException|NoSuch(Method|Field)Error",
    r"error CS(0103|0117|0234|0246|1061)|cannot find (type )?'[^']+' in scope|has no member",
    r"undefined reference to|undeclared identifier|was not declared in this scope",
    // A script that is not there
    r"(?m:^\S*(sh|ruby|python[\d.]*|perl|php): .*([Cc]an(not|'t) open|No such file|not found$))",
    // Ruby, PHP and Elixir
    r"uninitialized constant|cannot load such file|undefined local variable or method",
    r"undefined method \S+ for (an instance of|class|module|main|#<|[A-Z])",
    r#"Class "?\S+ not found|Call to undefined (function|method)|UndefinedFunctionError"#,
];

const MISSING_FILE: &str = r"(?i)no such file|FileNotFound|NoSuchFile|\bENOENT\b";

/// A file that is not found in a folder of build output, which is the one group.
const MISSING_BUILD: &str =
    r"(?i:cannot find module|no such file)[^\n]*?[/'\x22](dist|build|out|target)/";

/// What code says when it uses the result of a function that returned nothing.
const EMPTY_RESULT: &str = concat!(
    r"'NoneType' object|not NoneType|propert(y|ies) .*(of|as it is) (undefined|null)|",
    r"(undefined|null) is not (an object|iterable)|nil pointer dereference|NullPointerException",
);

/// What code says when a mock lacks what it uses.
const INCOMPLETE_MOCK: &str = concat!(
    r"\w*Mock\b.* (can't be|has no attribute|is not|not supported)|export is defined on the .* mock|",
    r"\bmock\w*\.\w+ is not a function|mock: I don't know what to return|",
    r"Can't instantiate abstract class",
);

/// A failed comparison may quote any of the above, as when a test expects that very error.
const ASSERTION: &str = concat!(
    r"^\s*(E\s+)?(Error: |error: )?(assert\b|expect\(|Failed: DID NOT|panicked at |",
    r"[\w.]*(Assertion(Failed)?Error|ComparisonFailure|ExpectationNotMetError)\b)",
);

/// A server, a network or a browser that the test could not reach.
const NO_SERVICE: &str = concat!(
    r"\b(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ENETUNREACH|EADDRINUSE)\b|getaddrinfo|no such host|",
    r"(?i:connection refused|name resolution|network is unreachable|address already in use)|",
    r"Name or service not known|Executable doesn't exist|Cannot connect to the Docker daemon",
);

/// Each pattern's one group is the name of what to install.
const NOT_INSTALLED: &[&str] = &[
    r"(?m)(?:^|: )([\w.+-]+): (?:command )?not found$",
    r"command not found: ([\w.+-]+)",
    r#"npx canceled due to missing packages[^"\n]*"(@?[^@"]+)"#,
    r#"Command "([\w.+-]+)" not found|Failed to spawn: `([^`]+)`"#,
    r"(?m)(?:^make[^:]*|env): ['‘]?([\w.+-]+)['’]?: No such file or directory",
    r"(?m)No module named '?(\w+)'?\s*$",
    r#"(?:Cannot find (?:module|package)|Failed to resolve import|Failed to load url|Could not resolve:?) ['"]?(@[\w.-]+/[\w.-]+|\w[\w.-]*)['"/ ]"#,
    r#"Cannot find module '[^']*node_modules/(@[\w.-]+/[\w.-]+|\w[\w.-]*)"#,
    r"Cannot find dependency '([^']+)'|Test environment (\S+) cannot be found|Preset (\S+) not found",
    r"no required module provides package ([^\s;]+)",
    r"missing go\.sum entry for module providing package (\S+)",
    r"no matching package named `([^`]+)`|failed to (?:get|download) `([\w-]+)",
    r"no such command: `([^`]+)`|linker `([^`]+)` not found",
    r"Could not (?:find|transfer) artifact ([\w.:-]+)|Plugin ([\w.:-]+) or one of its dependencies",
    r"Could not find gem '([\w-]+)|cannot load such file -- ([\w-]+)",
];

/// Whether a failure or load error is only that a name does not exist. Such a failure shows that
/// the work added the name, and nothing of what it does.
pub fn is_missing_name(message: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| compile(&MISSING_NAME.join("|")));
    is_error_like(message, &NAME)
}

/// Whether a failure is only that a file could not be opened.
pub fn is_missing_file(message: &str) -> bool {
    static SIGN: LazyLock<Regex> = LazyLock::new(|| compile(MISSING_FILE));
    is_error_like(message, &SIGN)
}

/// The folder of build output in which a test looked for a file in vain.
pub fn missing_build(message: &str) -> Option<&str> {
    static SIGN: LazyLock<Regex> = LazyLock::new(|| compile(MISSING_BUILD));
    let found = SIGN.captures(message).filter(|it| !it[0].contains("node_modules"))?;
    Some(found.get(1)?.as_str()).filter(|_| !is_assertion(message))
}

/// Whether a failure is only that a function returned nothing, as an empty one does.
pub fn is_empty_result(message: &str) -> bool {
    static SIGN: LazyLock<Regex> = LazyLock::new(|| compile(EMPTY_RESULT));
    is_error_like(message, &SIGN)
}

/// Whether a failure is only that a mock lacks something.
pub fn is_incomplete_mock(message: &str) -> bool {
    static SIGN: LazyLock<Regex> = LazyLock::new(|| compile(INCOMPLETE_MOCK));
    is_error_like(message, &SIGN)
}

fn is_error_like(message: &str, sign: &Regex) -> bool {
    !is_assertion(message) && sign.is_match(message)
}

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are constants, and a test compiles each")
}

/// The program or package that a message, or a command's whole output, says is not installed.
///
/// One of the project's own top-level modules reads the same way when it is absent, so this means
/// most in a run that has the work.
pub fn missing_dependency(message: &str) -> Option<String> {
    static SIGNS: LazyLock<Vec<Regex>> =
        LazyLock::new(|| NOT_INSTALLED.iter().map(|sign| compile(sign)).collect());
    if is_assertion(message) {
        return None;
    }
    let found = SIGNS.iter().find_map(|sign| sign.captures(message))?;
    found.iter().skip(1).flatten().next().map(|name| name.as_str().to_owned())
}

/// Whether a test failed for want of something outside the project.
pub fn needs_a_service(message: &str) -> bool {
    static SIGN: LazyLock<Regex> = LazyLock::new(|| compile(NO_SERVICE));
    is_error_like(message, &SIGN)
}

/// Whether our pytest plugin found that the tests import an installed copy of the project.
pub fn imports_copy(message: &str) -> bool {
    message.starts_with("Python imports another copy of ")
}

/// Whether a test failed at an assertion, and not for an error on its way there.
pub fn is_assertion(message: &str) -> bool {
    static START: LazyLock<Regex> = LazyLock::new(|| compile(ASSERTION));
    START.is_match(message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_is_valid() {
        for pattern in MISSING_NAME.iter().chain(NOT_INSTALLED).chain([
            &ASSERTION,
            &EMPTY_RESULT,
            &INCOMPLETE_MOCK,
            &MISSING_BUILD,
            &MISSING_FILE,
            &NO_SERVICE,
        ]) {
            Regex::new(pattern).unwrap();
        }
    }

    #[test]
    fn a_missing_name_is_told_from_a_wrong_value() {
        for message in [
            "AttributeError: module 'shop' has no attribute 'total'",
            "AttributeError: 'Cart' object has no attribute 'total'",
            "TypeError: (0 , total) is not a function",
            "CartTest.java:4: error: cannot find symbol",
            "NameError:\n  uninitialized constant Cart",
        ] {
            assert!(is_missing_name(message), "{message}");
        }
        for message in [
            "AttributeError: 'NoneType' object has no attribute 'total'",
            "TypeError: Cannot read properties of undefined (reading 'total')",
            "AssertionError: expected 'x is not a function' to be 'ok'",
            "Failed: DID NOT RAISE <class 'ImportError'>",
            "undefined method `total' for nil:NilClass",
        ] {
            assert!(!is_missing_name(message), "{message}");
        }
    }

    #[test]
    fn what_is_not_installed_is_named() {
        for (message, name) in [
            ("> vitest run\n\nsh: 1: vitest: not found\n", Some("vitest")),
            ("/usr/bin/python3: No module named pytest", Some("pytest")),
            ("ModuleNotFoundError: No module named 'yaml'\nat a.py:1", Some("yaml")),
            ("make: pytest: No such file or directory", Some("pytest")),
            ("Error: Cannot find package '@scope/kit' imported from a.ts", Some("@scope/kit")),
            ("Cannot find module 'lodash/fp' from 'a.js'", Some("lodash")),
            ("no required module provides package a.org/b; to add it:", Some("a.org/b")),
            ("Cannot find module '../src/badge.js' from 'a.js'", None),
            ("Cannot find package '@/cart' imported from a.ts", None),
            ("ModuleNotFoundError: No module named 'shop.cart'", None),
        ] {
            assert_eq!(missing_dependency(message).as_deref(), name, "{message}");
        }
    }
}
