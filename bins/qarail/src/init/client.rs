//! How the MCP clients differ.

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Client {
    /// Claude Code: .mcp.json
    #[value(alias = "claude-code")]
    Claude,
    /// Cursor: .cursor/mcp.json
    Cursor,
    /// VS Code: .vscode/mcp.json
    #[value(alias = "vs-code")]
    Vscode,
    /// Codex: .codex/config.toml
    Codex,
}

impl Client {
    /// Where a project lists its servers.
    pub(super) fn file(self) -> &'static str {
        match self {
            Self::Claude => ".mcp.json",
            Self::Cursor => ".cursor/mcp.json",
            Self::Vscode => ".vscode/mcp.json",
            Self::Codex => ".codex/config.toml",
        }
    }

    /// What makes it load that file.
    pub(super) fn start(self) -> &'static str {
        match self {
            Self::Claude => "Start Claude Code here, approve the servers",
            Self::Cursor => "Open this folder in Cursor, enable the servers",
            Self::Vscode => "Open this folder in VS Code, trust the servers",
            Self::Codex => "Start Codex here, trust the project",
        }
    }

    /// The client's own rules for its shell. They are the user's to set, so they are only printed.
    pub(super) fn shell_rules(self) -> &'static str {
        match self {
            Self::Claude => {
                r#"To keep the assistant's shell from pushing, add to .claude/settings.json:

  {"permissions": {"deny": ["Bash(git push *)", "Bash(gh pr create *)", "Bash(gh pr merge *)"]}}"#
            }
            Self::Cursor => {
                r#"To keep the assistant's shell from pushing, leave `git` and `gh` off the
editor's list of allowed commands, and for the command line add to .cursor/cli.json:

  {"permissions": {"allow": [], "deny": ["Shell(git:push*)", "Shell(gh:pr create*)", "Shell(gh:pr merge*)"]}}"#
            }
            Self::Vscode => {
                r#"To keep the assistant's shell from pushing unasked, add to .vscode/settings.json:

  {"chat.tools.terminal.autoApprove": {"git push": false, "gh pr create": false, "gh pr merge": false}}"#
            }
            Self::Codex => {
                r#"To keep the assistant's shell from pushing, add to .codex/rules/qarail.rules:

  prefix_rule(pattern = ["git", "push"], decision = "forbidden")
  prefix_rule(pattern = ["gh", "pr", ["create", "merge"]], decision = "forbidden")"#
            }
        }
    }
}
