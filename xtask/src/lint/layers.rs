//! The layer rules of `docs/architecture.md`: which crate may know which.

use std::path::Path;

use anyhow::Result;
use qarail_testkit::workspace;

use super::sources;
use crate::metadata::{self, Manifest};

/// A crate may depend only on its own layer and those before it.
const LAYERS: [&str; 5] = ["crates/pure", "crates/io", "crates/tools", "crates/mcp", "bins"];

const IO_CRATES: [&str; 10] =
    ["axum", "gix", "hyper", "ignore", "mio", "reqwest", "rustix", "sqlx", "tempfile", "tokio"];

const MCP_USERS: [&str; 2] = ["qarail-mcp", "qarail"];

/// The verb `open_pr` runs the vcs tool, so that there is one gate and not two.
const FLOW_ON_VCS: (&str, &str) = ("qarail-flow-tools", "qarail-vcs-tools");

/// A package, with its layer where it is one of ours.
#[derive(Clone, Copy)]
struct Package<'a> {
    name: &'a str,
    layer: Option<usize>,
}

impl Package<'_> {
    fn is_in(self, layer: &str) -> bool {
        self.layer.is_some_and(|index| LAYERS[index] == layer)
    }

    fn is_toolset(self) -> bool {
        self.name.starts_with("qarail-") && self.name.ends_with("-tools")
    }
}

/// The rule that is broken where `user` links `used`, directly or not.
fn broken_rule(user: Package, used: Package) -> Option<&'static str> {
    if used.layer > user.layer {
        return Some("a crate depends on no higher layer");
    }
    if user.is_in("crates/pure") && IO_CRATES.contains(&used.name) {
        return Some("a pure crate links no I/O");
    }
    if user.is_toolset() && used.is_toolset() && (user.name, used.name) != FLOW_ON_VCS {
        return Some("one set of tools never depends on another, except flow on vcs");
    }
    if used.name == "rmcp" && !MCP_USERS.contains(&user.name) {
        return Some("only the MCP layer knows MCP");
    }
    None
}

pub(super) fn faults(members: &[Manifest]) -> Result<Vec<String>> {
    let layer_of = |name: &str| {
        let member = members.iter().find(|member| member.name == name)?;
        layer(&member.manifest_path)
    };
    let mut faults = Vec::new();
    for member in members {
        let user = Package { name: &member.name, layer: layer(&member.manifest_path) };
        if user.layer.is_none() {
            continue;
        }
        // Asked for alone, a package has the features that a program outside would give it.
        for line in metadata::tree(user.name, "normal")? {
            let name = line.split(' ').next().unwrap_or_default();
            let used = Package { name, layer: layer_of(name) };
            if used.name != user.name
                && let Some(rule) = broken_rule(user, used)
            {
                faults.push(format!("`{}` links `{name}`, but {rule}", user.name));
            }
        }
        let beside = |file: &str| member.manifest_path.with_file_name(file);
        if user.is_in("crates/pure") && beside("clippy.toml").exists() {
            faults.push(format!("`{}` has a clippy.toml, which hides the bans on I/O", user.name));
        }
        faults.extend(sources::faults(&beside("src"))?);
    }
    faults.dedup();
    Ok(faults)
}

pub(super) fn layer(manifest: &Path) -> Option<usize> {
    LAYERS.iter().position(|layer| manifest.starts_with(workspace::root().join(layer)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rule_can_be_broken() {
        let ours = |name, layer| Package { name, layer: Some(layer) };
        let theirs = |name| Package { name, layer: None };
        for (user, used, is_broken) in [
            (ours("qarail-store", 1), ours("qarail-policy", 0), false),
            (ours("qarail-store", 1), theirs("tokio"), false),
            (ours("qarail", 4), ours("qarail-contract", 0), false),
            (ours("qarail-store", 1), ours("qarail-context", 2), true),
            (ours("qarail-contract", 0), theirs("tokio"), true),
            (ours("qarail-contract", 0), theirs("reqwest"), true),
            (ours("qarail-contract", 0), theirs("gix"), true),
            (ours("qarail-env-tools", 2), ours("qarail-vcs-tools", 2), true),
            (ours("qarail-flow-tools", 2), ours("qarail-vcs-tools", 2), false),
            (ours("qarail-flow-tools", 2), ours("qarail-tracker-tools", 2), true),
            (ours("qarail-stack", 1), ours("qarail-context", 2), true),
            (ours("qarail-context", 2), theirs("rmcp"), true),
        ] {
            assert_eq!(
                broken_rule(user, used).is_some(),
                is_broken,
                "{} on {}",
                user.name,
                used.name
            );
        }
    }
}
