//! Puts a hook's answer into the JSON that each agent understands.

use serde_json::{Value, json};

use super::agents::Protocol;

pub enum Reply {
    Nothing,
    /// Text for the model.
    Context(String),
    /// Refuses a tool call, for this reason.
    Deny(String),
    /// Sends the agent back for another turn, with this prompt.
    Continue(String),
    /// Text for the user.
    Message(String),
}

impl Reply {
    /// `event` is the name of the event that this answers.
    pub fn to_json(&self, protocol: Protocol, event: &str) -> Option<Value> {
        use Protocol::{Claude, Codex, Copilot, Cursor, Gemini};
        Some(match (self, protocol) {
            // Cursor expects JSON from every hook.
            (Self::Context(text), Cursor) if event.eq_ignore_ascii_case("sessionStart") => {
                json!({"additional_context": text})
            }
            (Self::Nothing | Self::Message(_) | Self::Context(_), Cursor) => match event {
                "beforeSubmitPrompt" => json!({"continue": true}),
                _ => json!({}),
            },
            (Self::Nothing, _) => return None,
            (Self::Message(text), _) => json!({"systemMessage": text}),

            (Self::Context(text), Copilot) => json!({"additionalContext": text}),
            (Self::Context(text), Claude | Codex | Gemini) => {
                json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})
            }

            (Self::Deny(why), Claude | Codex) => json!({"hookSpecificOutput": {
                "hookEventName": "PreToolUse",
                "permissionDecision": "deny",
                "permissionDecisionReason": why,
            }}),
            (Self::Deny(why), Copilot) => {
                json!({"permissionDecision": "deny", "permissionDecisionReason": why})
            }
            (Self::Deny(why), Cursor) => {
                json!({"permission": "deny", "user_message": why, "agent_message": why})
            }

            (Self::Deny(text) | Self::Continue(text), Gemini) => {
                json!({"decision": "deny", "reason": text})
            }
            (Self::Continue(text), Cursor) => json!({"followup_message": text}),
            (Self::Continue(text), Claude | Codex | Copilot) => {
                json!({"decision": "block", "reason": text})
            }
        })
    }

    /// The answer to an agent that found the hook in Claude Code's settings. It has both shapes,
    /// since which of them such an agent reads depends on its version.
    pub fn to_guests_json(&self, guest: Protocol, event: &str) -> Option<Value> {
        let shapes = [Protocol::Claude, guest].into_iter().filter_map(|it| self.to_json(it, event));
        let fields = shapes.filter_map(|shape| shape.as_object().cloned());
        fields.reduce(|all, more| all.into_iter().chain(more).collect()).map(Value::Object)
    }
}
