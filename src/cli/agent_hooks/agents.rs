//! The agents that `install --agent` knows: where each keeps its hooks, and what it calls them.

pub struct Agent {
    /// As `--agent` spells it.
    pub name: &'static str,
    pub title: &'static str,
    /// The folder in which it looks for skills.
    pub skills: &'static str,
    pub hooks: Option<Hooks>,
    /// What the user should know after installing.
    pub caveat: Option<&'static str>,
}

pub struct Hooks {
    pub file: &'static str,
    pub protocol: Protocol,
    /// Its names for a conversation starting, a prompt, a tool call and the agent stopping.
    pub events: [&'static str; 4],
    /// The tools that run a command or change a file.
    pub tools: &'static str,
}

/// The shape of an agent's settings, and of the answers that it understands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Claude,
    Codex,
    Gemini,
    Cursor,
    Copilot,
}

const SHARED_SKILLS: &str = ".agents/skills";
const CLAUDES_EVENTS: [&str; 4] = ["SessionStart", "UserPromptSubmit", "PreToolUse", "Stop"];

pub const AGENTS: [Agent; 7] = [
    Agent {
        name: "claude",
        title: "Claude Code",
        skills: ".claude/skills",
        hooks: Some(Hooks {
            file: ".claude/settings.json",
            protocol: Protocol::Claude,
            events: CLAUDES_EVENTS,
            tools: "Bash|Monitor|PowerShell|Write|Edit",
        }),
        caveat: None,
    },
    Agent {
        name: "codex",
        title: "Codex",
        skills: SHARED_SKILLS,
        hooks: Some(Hooks {
            file: ".codex/hooks.json",
            protocol: Protocol::Codex,
            events: CLAUDES_EVENTS,
            tools: "Bash|apply_patch",
        }),
        caveat: Some("Codex runs a hook only once you have trusted it: open /hooks in Codex."),
    },
    Agent {
        name: "gemini",
        title: "Gemini",
        skills: SHARED_SKILLS,
        hooks: Some(Hooks {
            file: ".gemini/settings.json",
            protocol: Protocol::Gemini,
            events: ["SessionStart", "BeforeAgent", "BeforeTool", "AfterAgent"],
            tools: "^(run_shell_command|write_file|replace)$",
        }),
        caveat: Some(
            "Gemini runs these only in a folder that you have told it to trust. \
             Its shell switches git's hooks off, so its commits are tested only afterwards: \
             by `ralph-git run`, by `ralph-git sync`, or after each turn of a loop.",
        ),
    },
    Agent {
        name: "cursor",
        title: "Cursor",
        skills: SHARED_SKILLS,
        hooks: Some(Hooks {
            file: ".cursor/hooks.json",
            protocol: Protocol::Cursor,
            events: ["sessionStart", "beforeSubmitPrompt", "preToolUse", "stop"],
            tools: "Shell|Write|Delete",
        }),
        caveat: None,
    },
    Agent {
        name: "copilot",
        title: "Copilot",
        skills: SHARED_SKILLS,
        hooks: Some(Hooks {
            file: ".github/hooks/ralph-git.json",
            protocol: Protocol::Copilot,
            // With these names, its events have the same fields as Claude Code's.
            events: CLAUDES_EVENTS,
            tools: "Bash|Write|Edit",
        }),
        caveat: Some("Copilot ends a loop in one conversation after 9 turns."),
    },
    Agent { name: "opencode", title: "OpenCode", skills: SHARED_SKILLS, hooks: None, caveat: None },
    Agent { name: "amp", title: "Amp", skills: SHARED_SKILLS, hooks: None, caveat: None },
];

pub fn named(name: &str) -> Option<&'static Agent> {
    AGENTS.iter().find(|agent| agent.name == name)
}

pub fn all_hooks() -> impl Iterator<Item = &'static Hooks> {
    AGENTS.iter().filter_map(|agent| agent.hooks.as_ref())
}
