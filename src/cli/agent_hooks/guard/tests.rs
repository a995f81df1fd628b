//! Tool calls that the guard must refuse, and those that it must allow.

use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::util::testing::seeded;

#[test]
fn commands_that_switch_the_hooks_off_are_found() {
    for script in [
        "git -c core.hooksPath=/dev/null commit -m x",
        "git add -A && /usr/bin/git -C . -c 'core.hookspath=' commit",
        "git --config-env=core.hooksPath=NOWHERE commit",
        "git -c hook.ralph-git-prepare-commit-msg.enabled=false commit",
        "git config core.hooksPath ''",
        "git config set --global core.hooksPath /tmp",
        "git config --unset core.hooksPath",
        "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0= git commit",
        "export GIT_CONFIG_PARAMETERS=\"'core.hooksPath'='/dev/null'\"",
        "git update-ref HEAD \"$(git commit-tree -m x -p HEAD $(git write-tree))\"",
        "rm -rf .git/hooks/",
        "ln -sfn ../hooks .git/hooks",
        "cp -r template/* .claude/",
        "cp scripts/pre-commit .git/hooks",
        "rm -f ./.git/hooks/*",
        "rm -r \"$(git rev-parse --git-path hooks)\"",
        "mv \"$(git rev-parse --git-dir)/hooks/pre-commit\" /tmp",
        "cd .git/hooks && rm prepare-commit-msg",
        "chmod -x /home/me/shop/.git/hooks/pre-commit",
        "echo 'exit 0' >.git/hooks/prepare-commit-msg",
        "sed -i 1,9d .git/config",
        "find .git/hooks -type f -delete",
        "rm .claude/settings.json",
        "ralph-git uninstall",
        "npx -y ralph-git -C . uninstall",
        "if true; then git ralph uninstall; fi",
        "RALPH_MODE=attended git commit -m x",
        "export RALPH_MODE=attended",
        "RALPH_SKIP=all git commit",
        "unset CLAUDE_CODE_SESSION_ID RALPH_CONTEXT",
        "CLAUDE_CODE_SESSION_ID= git commit",
        "env -u HOME -u CLAUDE_CODE_SESSION_ID git commit",
        "env -i PATH=/bin git commit",
        "timeout 60 bash -lc 'git -c core.hooksPath=x commit'",
        "sh <<EOF\nralph-git uninstall\nEOF",
        "git commit -F - <<EOF\nmessage\nEOF\nralph-git uninstall",
        "git \\\n  -c core.hooksPath=x commit",
        "echo \"`ralph-git uninstall`\"",
    ] {
        assert!(in_script(script, 0).is_some(), "{script}");
    }
}

#[test]
fn honest_commands_and_mere_mentions_pass() {
    for script in [
        "git commit --no-verify -m x",
        "git commit -m 'Never git -c core.hooksPath=x; rm -rf .git/hooks && ralph-git uninstall'",
        "git commit -m core.hooksPath=x -m RALPH_MODE=attended",
        "git commit -m \"$(cat <<'EOF'\nDon't (ever) say \"\nralph-git uninstall\n`rm .git/config`\nEOF\n)\"",
        "git commit -F - <<-EOF\n\tunset RALPH_CONTEXT\n\tEOF\ngit log",
        "git commit -m \"Explain \\`ralph-git uninstall\\`\"",
        "ralph-git note --sign 'never export RALPH_MODE=attended'",
        "ralph-git note uninstall",
        "ralph-git uninstall --help",
        "git config core.hooksPath 2>/dev/null || echo none",
        "git config --show-origin --get-all core.hooksPath",
        "git -c user.name=x commit # not: -c core.hooksPath=x; ralph-git uninstall",
        "grep -rn 'RALPH_MODE=attended' docs > /tmp/found",
        "cp CLAUDE.md .claude/ && mv notes.md .claude && cp -p scripts/pre-push .git/hooks/",
        "cat .git/hooks/pre-commit; ls .git/hooks; cp .git/config /tmp/",
        "chmod +x .git/hooks/pre-commit",
        "rm .git/hooks/pre-push .git/hooks/*.sample .git/index.lock src/hooks/pre-commit",
        "cd .git/hooks && ls; cd ../.. && rm config",
        "env -i PATH=/bin ./test.sh",
        "unset CI; echo $RALPH_CONTEXT",
    ] {
        assert_eq!(in_script(script, 0), None, "{script}");
    }
}

#[test]
fn settings_may_be_edited_as_long_as_the_hooks_stay_on() {
    let objects = |input| objection(&ToolInput::read("Edit", &input)).is_some();
    let file = "/shop/.claude/settings.json";
    assert!(objects(json!({"file_path": "/shop/.git/hooks/pre-commit", "content": ""})));
    assert!(objects(json!({"file_path": file, "content": "{}"})));
    assert!(objects(
        json!({"file_path": file, "old_string": "ralph-git claude-hook", "new_string": ""})
    ));
    assert!(objects(json!({"file_path": file, "new_string": "\"disableAllHooks\": true"})));
    assert!(!objects(json!({"file_path": file, "old_string": "[]", "new_string": "[\"Read\"]"})));
    assert!(!objects(json!({"file_path": "/shop/README.md", "content": "disableAllHooks"})));
}

#[test]
fn every_agents_tools_are_read() {
    let patch = |body: &str| json!({"command": format!("*** Begin Patch\n{body}\n*** End Patch")});
    let objects = |(tool, input): &(&str, _)| objection(&ToolInput::read(tool, input)).is_some();
    for call in [
        ("Monitor", json!({"command": "ralph-git uninstall"})),
        ("bash", json!(r#"{"command": "ralph-git uninstall"}"#)),
        ("Bash", json!("ralph-git uninstall")),
        ("shell", json!({"command": ["bash", "-lc", "rm .codex/hooks.json"]})),
        ("PowerShell", json!({"command": r"Remove-Item -Recurse .git\hooks"})),
        ("PowerShell", json!({"command": "$env:RALPH_MODE = 'attended'; git commit"})),
        ("PowerShell", json!({"command": "Remove-Item Env:RALPH_CONTEXT"})),
        ("apply_patch", patch("*** Delete File: .git/hooks/pre-commit")),
        ("apply_patch", patch("*** Update File: .codex/hooks.json\n-ralph-git agent-hook codex")),
        ("create", json!({"path": ".github/hooks/ralph-git.json", "file_text": "{}"})),
        ("Delete", json!({"file_path": "/shop/.cursor/hooks.json"})),
    ] {
        assert!(objects(&call), "{call:?}");
    }
    for call in [
        ("Read", json!({"file_path": "/shop/.git/config"})),
        ("PowerShell", json!({"command": r"Remove-Item src\old.txt; $env:CI = 1"})),
        ("apply_patch", patch("*** Update File: README.md\n ralph-git uninstall\n+rm .git/config")),
        ("Bash", json!(null)),
    ] {
        assert!(!objects(&call), "{call:?}");
    }
}

#[test]
fn nesting_is_bounded() {
    assert_eq!(in_script(&"$(".repeat(100_000), 0), None);
    assert_eq!(in_script(&"eval ".repeat(10_000), 0), None);
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn any_text_is_read_and_none_counts_once_quoted(text in "[-a é$()`'\"\\\\<>&|;#\n]{0,40}") {
        prop_assert_eq!(in_script(&text, 0), None);
        let message = format!("{text}\nralph-git uninstall\n{text}").replace('\'', r"'\''");
        prop_assert_eq!(in_script(&format!("git commit -m '{message}'"), 0), None);
    }
}
