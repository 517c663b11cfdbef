//! The files that no agent may write: those that would let it loosen its own policy, steer another
//! agent, choose its reviewers, or run code outside the environment.

use super::{Landmarks, RepoPath, Reserved, glob};

/// Names in lower case, separated by spaces. Each counts at any depth and covers what is below it.
const NAMES: &[(Reserved, &str)] = &[
    (Reserved::Git, ".git git~1 .git:*"),
    (Reserved::State, ".qarail .qarail-worktrees .qaas"),
    (Reserved::Submodules, ".gitmodules"),
    // An encoding or a filter makes git store other bytes than it checks out, and the rules see
    // only the stored ones.
    (Reserved::Attributes, ".gitattributes .lfsconfig"),
    (Reserved::Config, "qarail.yaml qarail.yml qarail.schema.json"),
    (
        Reserved::ClientConfig,
        ".mcp.json mcp.json mcp_config.json .claude .claude.json claude_desktop_config.json \
         .cursor .codex .gemini .windsurf .roo .continue .kiro .amazonq .junie .zed/settings.json \
         .vscode/settings.json opencode.json opencode.jsonc .opencode .aider.conf.yml",
    ),
    (
        Reserved::Instructions,
        "agents.md agents.override.md agent.md claude.md claude.local.md gemini.md .agents \
         .cursorrules .windsurfrules .clinerules .roorules copilot-instructions.md \
         .github/instructions .github/prompts .github/agents .github/skills .github/chatmodes",
    ),
    (Reserved::CodeOwners, "codeowners"),
    (
        Reserved::Hooks,
        ".husky .githooks .git-hooks .hooks githooks git-hooks .github/hooks .lefthook \
         lefthook*.y*ml .lefthook*.y*ml lefthook.toml .pre-commit-config.y*ml .overcommit.yml",
    ),
    (
        Reserved::Workflows,
        ".github/workflows .github/actions .gitea/workflows .forgejo/workflows *.gitlab-ci.y*ml \
         .gitlab/ci .circleci .buildkite .woodpecker .woodpecker.y*ml .drone.yml .travis.yml .ci \
         jenkinsfile jenkinsfile.* azure-pipelines*.y*ml bitbucket-pipelines.yml cloudbuild.y*ml \
         appveyor.yml .appveyor.yml",
    ),
    (Reserved::Compose, "compose.y*ml compose.*.y*ml docker-compose*.y*ml"),
];

/// Whether the file `name`, in lower case, holds environment variables that are no mere example.
pub fn is_env_file(name: &str) -> bool {
    let is_example = ["example", "sample", "template", "dist"]
        .iter()
        .filter_map(|ending| name.strip_suffix(ending))
        .any(|stem| stem.ends_with('.') || matches!(stem, ".env-" | ".env_"));
    let is_variant =
        name.strip_prefix(".env").is_some_and(|rest| rest.starts_with(['.', '-', '_', '~']));
    (name.ends_with(".env") || is_variant || name == ".envrc") && !is_example
}

impl Landmarks {
    /// Whether `path` only sets up qarail or its clients, and so is no part of the application.
    pub fn is_setup(&self, path: &RepoPath) -> bool {
        self.roles(path)
            .into_iter()
            .any(|role| matches!(role, Reserved::Config | Reserved::ClientConfig | Reserved::State))
    }

    /// Every special role that `path` has, under any of its names.
    pub(super) fn roles(&self, path: &RepoPath) -> Vec<Reserved> {
        let mut roles = Vec::new();
        for path in self.spellings(path).map(|path| path.folded()) {
            if path.split('/').any(is_env_file) {
                roles.push(Reserved::Env);
            }
            for (role, names) in NAMES {
                if names.split_ascii_whitespace().any(|name| glob::matches_segments(name, &path)) {
                    roles.push(*role);
                }
            }
            for (reserved_path, role) in &self.reserved {
                if glob::covers(&reserved_path.folded(), &path) {
                    roles.push(*role);
                }
            }
        }
        roles
    }
}
