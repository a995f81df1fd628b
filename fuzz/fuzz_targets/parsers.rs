//! One program for all the parsers, so that it links once. `PARSER` chooses among them.
#![no_main]

use std::sync::LazyLock;

use ralph_git::fuzzing;

static PARSER: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("PARSER").as_deref() {
    Ok("plans") => fuzzing::plans,
    Ok("logs") => fuzzing::logs,
    Ok("messages") => fuzzing::messages,
    Ok("command-lines") => fuzzing::command_lines,
    Ok("agent-output") => fuzzing::agent_output,
    _ => panic!("set PARSER to plans, logs, messages, command-lines or agent-output"),
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| PARSER(bytes));
