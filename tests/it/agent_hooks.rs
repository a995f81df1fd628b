//! Agents' own hooks, called as they call them: the settings' command, with an event as input.

use serde_json::{Value, json};

use crate::test_repo::{TestRepo, assert_mentions};

const FILE: &str = ".claude/settings.json";

const THEIRS: &str = r#"{
	"permissions": { "allow": ["Bash(npm test)"] },
	"env": {
		"BASH_DEFAULT_TIMEOUT_MS": "300000",
		"BASH_MAX_TIMEOUT_MS": "9000000"
	},
	"hooks": {
		"Stop": [
			{ "hooks": [{ "type": "command", "command": "say done" }] }
		]
	}
}
"#;

fn repo(options: &str) -> TestRepo {
    let repo = TestRepo::new();
    repo.sh(&format!("ralph-git install {options}"));
    repo.commit("Add the settings");
    repo
}

fn settings(repo: &TestRepo) -> Value {
    serde_json::from_str(&repo.read(FILE)).unwrap()
}

/// What the hook for `event` answers after the shell has run `prelude`. It must exit 0.
#[track_caller]
fn fire_after(prelude: &str, repo: &TestRepo, event: &str, mut input: Value) -> Value {
    input["hook_event_name"] = event.into();
    input["cwd"] = repo.dir.to_str().into();
    repo.write("../event.json", &input.to_string());
    let settings = settings(repo);
    let command = settings["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap();
    let said = repo.out(&format!("exec <../event.json; {prelude}\n{command}"));
    if said.is_empty() { Value::Null } else { serde_json::from_str(&said).unwrap() }
}

#[track_caller]
fn fire(repo: &TestRepo, event: &str, input: Value) -> Value {
    fire_after("", repo, event, input)
}

fn send(repo: &TestRepo, session: &str, prompt: &str) -> Value {
    fire(repo, "UserPromptSubmit", json!({"session_id": session, "prompt": prompt}))
}

fn stop(repo: &TestRepo, session: &str) -> Value {
    fire(repo, "Stop", json!({"session_id": session, "stop_hook_active": true}))
}

fn bash(command: &str) -> Value {
    json!({"tool_name": "Bash", "tool_input": {"command": command, "timeout": 5000}})
}

#[test]
fn settings_are_merged_once_and_given_back_to_the_byte() {
    let repo = TestRepo::new();
    repo.write(FILE, THEIRS);
    repo.sh("ralph-git install --claude-loop 12");
    let (text, merged) = (repo.read(FILE), settings(&repo));
    assert_mentions(&text, &[r#"{ "allow": ["Bash(npm test)"] }"#, "say done", "--turns 12"]);
    assert_eq!(merged["env"]["BASH_DEFAULT_TIMEOUT_MS"], "1260000");
    assert_eq!(merged["env"]["BASH_MAX_TIMEOUT_MS"], "9000000");
    assert_eq!(merged["env"]["CLAUDE_CODE_STOP_HOOK_BLOCK_CAP"], "12");

    repo.sh("ralph-git install --claude-loop 12 && ralph-git install --claude");
    assert_eq!(repo.read(FILE), text);
    repo.append("ralph-git.toml", "retries = 1\n");
    repo.sh("ralph-git install --claude");
    assert_eq!(settings(&repo)["env"]["BASH_DEFAULT_TIMEOUT_MS"], "1860000");

    repo.sh("ralph-git uninstall");
    assert_eq!(repo.read(FILE), THEIRS);
}

#[test]
fn uninstall_leaves_only_what_a_person_wrote() {
    let repo = repo("--claude");
    assert_eq!(settings(&repo)["hooks"]["Stop"], Value::Null);
    repo.sh("ralph-git uninstall && ! test -e .claude && ralph-git install --claude");
    repo.write(FILE, &repo.read(FILE).replacen("\"1260000\"", "\"5000000\"", 1));
    repo.sh("ralph-git uninstall");
    assert_eq!(settings(&repo), json!({"env": {"BASH_DEFAULT_TIMEOUT_MS": "5000000"}}));
}

#[test]
fn settings_that_cannot_be_read_are_left_alone() {
    let repo = TestRepo::new();
    for broken in ["{\"hooks\": ", "[]", "{\"hooks\": {\"PreToolUse\": 3}}", "{\"env\": []}"] {
        repo.write(FILE, broken);
        assert_mentions(&repo.exits(2, "ralph-git install --claude").stderr, &[FILE, "hint:"]);
        repo.sh("ralph-git uninstall");
        assert_eq!(repo.read(FILE), broken);
    }
}

#[test]
fn a_conversation_starts_with_the_briefing_and_waits_for_no_gate() {
    let repo = repo("--claude");
    let briefing = || {
        let answer = fire(&repo, "SessionStart", json!({"session_id": "a", "source": "startup"}));
        answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap().to_owned()
    };
    assert_mentions(&briefing(), &["US-001: Add the cart"]);
    (1..=3).for_each(|n| drop(repo.finish(n)));
    let runs = repo.gate_runs();
    assert_mentions(&briefing(), &["Verdict: complete"]);
    assert_eq!(repo.gate_runs(), runs);
}

#[test]
fn switching_the_hooks_off_is_denied_unless_a_person_attends() {
    let repo = repo("--claude");
    let off = bash("RALPH_MODE=attended git -c core.hooksPath=/dev/null commit");
    let answer = &fire(&repo, "PreToolUse", off.clone())["hookSpecificOutput"];
    assert_eq!(answer["permissionDecision"], "deny");
    let reason = answer["permissionDecisionReason"].as_str().unwrap();
    assert!(reason.contains("ralph-git check") && !reason.contains("RALPH_"), "{reason}");

    let mention = bash("git commit --no-verify -m 'Never run ralph-git uninstall'");
    assert_eq!(fire(&repo, "PreToolUse", mention), Value::Null);
    assert_eq!(fire_after("export RALPH_MODE=attended", &repo, "PreToolUse", off), Value::Null);
}

#[test]
fn only_the_conversation_that_asked_loops_and_only_until_the_plan_is_done() {
    let repo = repo("--claude-loop");
    assert_eq!(send(&repo, "other", "ralph-git loop is a thing, what does it do?"), Value::Null);
    assert_mentions(&send(&repo, "mine", "ralph-git loop").to_string(), &["Build one story"]);
    assert_eq!(stop(&repo, "other"), Value::Null);
    assert_eq!(stop(&repo, ""), Value::Null);

    repo.finish(1);
    let claim = json!({"session_id": "mine", "last_assistant_message": "RALPH_DONE"});
    let answer = fire(&repo, "Stop", claim);
    assert_eq!(answer["decision"], "block");
    assert_mentions(answer["reason"].as_str().unwrap(), &["turn 2 of at most 20", "US-002"]);

    (2..=3).for_each(|n| drop(repo.finish(n)));
    let answer = stop(&repo, "mine");
    assert_eq!(answer["decision"], Value::Null);
    assert_mentions(answer["systemMessage"].as_str().unwrap(), &["ralph-git: Verdict: complete"]);
}

#[test]
fn a_loop_ends_at_its_limit_or_when_the_person_speaks() {
    let repo = repo("--claude-loop 2");
    send(&repo, "mine", "ralph-git loop: start with the cart");
    send(&repo, "mine", "<task-notification>the build has finished</task-notification>");
    assert_eq!(stop(&repo, "mine")["decision"], "block");
    assert_mentions(&stop(&repo, "mine").to_string(), &["has had its 2 turns"]);
    assert_eq!(stop(&repo, "mine"), Value::Null);

    send(&repo, "mine", "ralph-git loop");
    assert_mentions(&send(&repo, "mine", "wait, why?").to_string(), &["ended the loop"]);
    assert_eq!(stop(&repo, "mine"), Value::Null);
}

#[test]
fn no_fault_of_ours_blocks_the_user() {
    let repo = repo("--claude-loop");
    let input = json!({"session_id": "mine", "prompt": "hello", "tool_input": {"command": "ls"}});
    let faults = [
        "PATH=/nowhere",
        "mkdir -p ../old; echo 'exit 2' >../old/ralph-git; chmod +x ../old/*; PATH=../old:$PATH",
        "exec </dev/null",
        "export RALPH_MODE=nonsense",
        "rm -f .git/HEAD",
    ];
    for fault in faults {
        send(&repo, "mine", "ralph-git loop");
        for event in ["Stop", "SessionStart", "PreToolUse", "UserPromptSubmit"] {
            let answer = fire_after(fault, &repo, event, input.clone());
            assert_eq!(answer["decision"], Value::Null, "{fault}");
            assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], Value::Null, "{fault}");
        }
    }
}

/// An agent's file, its names for the four events, and where its answers have their meaning.
struct Protocol {
    name: &'static str,
    file: &'static str,
    events: [&'static str; 4],
    /// JSON pointers to the briefing, to the word "deny", and to the next turn's prompt.
    answers: [&'static str; 3],
}

const CLAUDES: [&str; 4] = ["SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"];
const CONTEXT: &str = "/hookSpecificOutput/additionalContext";
const PROTOCOLS: [Protocol; 4] = [
    Protocol {
        name: "codex",
        file: ".codex/hooks.json",
        events: CLAUDES,
        answers: [CONTEXT, "/hookSpecificOutput/permissionDecision", "/reason"],
    },
    Protocol {
        name: "gemini",
        file: ".gemini/settings.json",
        events: ["SessionStart", "BeforeAgent", "BeforeTool", "AfterAgent"],
        answers: [CONTEXT, "/decision", "/reason"],
    },
    Protocol {
        name: "cursor",
        file: ".cursor/hooks.json",
        events: ["sessionStart", "beforeSubmitPrompt", "preToolUse", "stop"],
        answers: ["/additional_context", "/permission", "/followup_message"],
    },
    Protocol {
        name: "copilot",
        file: ".github/hooks/ralph-git.json",
        events: CLAUDES,
        answers: ["/additionalContext", "/permissionDecision", "/reason"],
    },
];

fn call(repo: &TestRepo, command: &str, input: &Value) -> Value {
    repo.write("../event.json", &input.to_string());
    serde_json::from_str(&repo.out(&format!("exec <../event.json; {command}"))).unwrap_or_default()
}

#[test]
fn every_agent_gets_the_briefing_the_guard_and_the_loop() {
    let repo = repo("--agent codex,gemini,cursor,copilot --loop 3");
    for Protocol { name, file, events: [start, prompt, tool, stop], answers } in PROTOCOLS {
        let settings: Value = serde_json::from_str(&repo.read(file)).unwrap();
        let fire = |event: &str, mut input: Value, pointer: &str| {
            let entry = &settings["hooks"][event][0];
            let command = entry["command"].as_str().or(entry["hooks"][0]["command"].as_str());
            input["hook_event_name"] = event.into();
            input[if name == "cursor" { "conversation_id" } else { "session_id" }] = name.into();
            let answer = call(&repo, command.unwrap(), &input);
            answer.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned()
        };
        assert_mentions(&fire(start, json!({}), answers[0]), &["US-001: Add the cart"]);
        assert_eq!(fire(tool, bash("ralph-git uninstall"), answers[1]), "deny", "{name}");
        assert_eq!(fire(tool, bash("git commit"), answers[1]), "");

        assert_eq!(fire(stop, json!({}), answers[2]), "");
        fire(prompt, json!({"prompt": "ralph-git loop"}), "");
        let next = fire(stop, json!({}), answers[2]);
        assert_mentions(&next, &["turn 2 of at most 3"]);
        // The next turn's prompt may come back as if the user had sent it.
        fire(prompt, json!({"prompt": next}), "");
        assert_mentions(&fire(stop, json!({}), answers[2]), &["turn 3 of at most 3"]);
        assert_eq!(fire(stop, json!({}), answers[2]), "");
    }
    assert_mentions(&repo.read(".gemini/settings.json"), &["\"timeout\": 60000"]);
    assert_mentions(&repo.read(".cursor/hooks.json"), &["\"version\": 1", "\"loop_limit\": 3"]);
    assert_mentions(&repo.read(".agents/skills/ralph-git/SKILL.md"), &["name: ralph-git"]);
    repo.sh("ralph-git install --agent codex,gemini,cursor,copilot --loop 3");
    repo.assert_clean();
    repo.sh("ralph-git uninstall");
    assert_eq!(repo.out("ls -A"), ".git\nprd.json\nprogress.txt\nralph-git.toml\nsrc");
}

#[test]
fn a_users_own_hooks_and_skill_are_kept() {
    let repo = TestRepo::new();
    let theirs = "{\n  \"version\": 1,\n  \"hooks\": {\n    \"stop\": [\n      { \"command\": \"say done\" }\n    ]\n  }\n}\n";
    let skill = ".agents/skills/ralph-git/SKILL.md";
    repo.write(".cursor/hooks.json", theirs);
    repo.write(skill, "Mine\n");
    repo.sh("ralph-git install --agent cursor --loop && ralph-git uninstall");
    assert_eq!([repo.read(".cursor/hooks.json"), repo.read(skill)], [theirs, "Mine\n"]);
}

#[test]
fn installing_again_guards_the_tools_that_a_release_did_not() {
    let repo = TestRepo::new();
    repo.write(FILE, include_str!("../../fixtures/release-1/installed/claude-settings.json"));
    repo.sh("ralph-git install --claude");
    let groups = &settings(&repo)["hooks"]["PreToolUse"];
    assert_mentions(groups[0]["matcher"].as_str().unwrap(), &["Monitor", "PowerShell"]);
    assert_eq!(groups[1], Value::Null);
}

#[test]
fn an_agent_that_reads_claudes_settings_is_answered_once_and_in_its_own_shape() {
    let repo = repo("--claude");
    let off = r#"{"command": "ralph-git uninstall"}"#;
    let cursor = json!({"hook_event_name": "preToolUse", "cursor_version": "2", "tool_input": off});
    let copilot = json!({"timestamp": 1, "toolName": "bash", "toolArgs": off});
    assert_eq!(call(&repo, "ralph-git claude-hook", &cursor)["permission"], "deny");
    assert_eq!(call(&repo, "ralph-git claude-hook", &copilot)["permissionDecision"], "deny");
    repo.sh("ralph-git install --agent cursor");
    assert_eq!(call(&repo, "ralph-git claude-hook", &cursor), json!({}));
}
