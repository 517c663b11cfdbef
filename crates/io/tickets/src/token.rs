//! Finding a token for GitHub.

use std::time::Duration;

use qarail_config::Variables;
use qarail_exec::Command;

/// GitHub's token: `GITHUB_TOKEN`, else `GH_TOKEN`, else the `gh` program's login to `host`.
pub async fn github_token(variables: &Variables, host: &str) -> Option<String> {
    if let Some(token) = variables.get("GITHUB_TOKEN").or(variables.get("GH_TOKEN")) {
        return Some(token.trim().to_owned());
    }
    let gh = Command::new("gh").args(["auth", "token", "--hostname", host]);
    let login = gh.deadline(Duration::from_secs(10)).output().await.ok()?;
    let token = login.stdout.text().trim().to_owned();
    if login.status.success() && !token.is_empty() { Some(token) } else { None }
}
