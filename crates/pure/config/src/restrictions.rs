//! Refusing a restriction that would bind nobody, or less than it says.

use qarail_fault::nearest;
use qarail_policy::{AgentName, Policy};
use serde_yaml::Value;

use crate::{AgentSettings, Config, ConfigError, Layout};

const STOCK_AGENTS: [&str; 7] =
    ["READER", "API", "REPRODUCER", "TRIAGE", "FIXER", "VERIFIER", "SOLO"];

impl Config {
    /// `written` is the file's own `agents`, before the stock ones were added.
    pub(crate) fn check_restrictions(&self, written: &Value) -> Result<(), ConfigError> {
        for (key, entry) in written.as_mapping().into_iter().flatten() {
            let Some(Ok(name)) = key.as_str().map(str::parse::<AgentName>) else { continue };
            let Some(settings) = self.agents.get(&name) else { continue };
            let refusal = |problem| ConfigError::Malformed(format!("`agents.{name}`: {problem}"));

            let has_policy = entry["policy"].as_mapping().is_some_and(|policy| !policy.is_empty());
            if has_policy && let Some(meant) = misspelt_stock_agent(&name, settings) {
                return Err(refusal(format!(
                    "this adds a new agent, and does not bind `{meant}`; is `{meant}` meant? If not, give it a name less like that"
                )));
            }
            for lifted in &settings.lift_forbidden_paths {
                if !settings.policy.forbidden_paths.contains(lifted) {
                    return Err(refusal(format!("it has no forbidden path `{lifted}` to lift")));
                }
            }
            for field in ["forbidden_paths", "protected_paths"] {
                let patterns = entry["policy"][field].as_sequence().into_iter().flatten();
                for pattern in patterns.filter_map(Value::as_str) {
                    if let Some(flaw) = flaw(pattern, &self.target.layout) {
                        return Err(refusal(format!(
                            "the path `{pattern}` matches nothing: {flaw}"
                        )));
                    }
                }
            }
            let Policy { write_paths, scratch_paths, branch_patterns, .. } = &settings.policy;
            let mut grants = write_paths.iter().chain(scratch_paths).chain(branch_patterns);
            if let Some(pattern) =
                grants.find(|pattern| has_alternatives(pattern) || pattern.starts_with('!'))
            {
                return Err(refusal(format!(
                    "`{pattern}` has braces or a `!`, which patterns do not know; list each by itself, and \
                     exceptions under `forbidden_paths`"
                )));
            }
        }
        Ok(())
    }
}

/// The stock agent that `name` is a slip for, or is close to while it could do no more than read.
fn misspelt_stock_agent(name: &AgentName, settings: &AgentSettings) -> Option<&'static str> {
    let policy = &settings.policy;
    let can_act = policy.may_control_env
        || policy.may_create_tickets
        || policy.may_transition_tickets
        || !(policy.branch_patterns.is_empty() || policy.write_paths.is_empty());
    if STOCK_AGENTS.contains(&name.as_str()) || settings.flow_role.is_some() {
        return None;
    }
    if can_act {
        return STOCK_AGENTS.into_iter().find(|stock| is_slip_for(name.as_str(), stock));
    }
    nearest(name.as_str(), STOCK_AGENTS)
        .filter(|meant| meant.len().abs_diff(name.as_str().len()) < 2)
}

/// Whether `name` is `stock` with a letter doubled, dropped or out of place. Another letter, as in `FILER`
/// or `FIXER2`, may well be meant.
fn is_slip_for(name: &str, stock: &str) -> bool {
    let has_no_other_letter = name.chars().all(|letter| stock.contains(letter));
    let missing = stock.chars().filter(|letter| !name.contains(*letter)).count();
    has_no_other_letter
        && missing <= stock.len().saturating_sub(name.len())
        && name.len().abs_diff(stock.len()) < 2
        && name.get(..1) == stock.get(..1)
}

/// Why `pattern`, which is to deny something, cannot mean what its author thinks.
fn flaw(pattern: &str, layout: &Layout) -> Option<String> {
    if pattern.starts_with('$') {
        let tokens = layout.tokens();
        let token = nearest(pattern, tokens.map(|(token, _)| token))?;
        if token != pattern {
            return Some(format!("only `{token}`, alone, is expanded"));
        }
        let is_unset = tokens.iter().any(|(name, folders)| *name == token && folders.is_empty());
        if is_unset {
            return Some(format!("`target.layout.{}` names no folder", &token[1..]));
        }
        return None;
    }
    let flaw = if pattern.contains([',', '|']) {
        "patterns have no alternatives, so list each by itself"
    } else if pattern.starts_with('!') {
        "patterns have no exceptions"
    } else if pattern.starts_with('^') || pattern.ends_with('$') || pattern.contains('\\') {
        "it is a glob, with `/` between folders, and no regular expression"
    } else if pattern.starts_with(['/', '~']) || pattern.split('/').any(|part| part == "..") {
        "write it from the top of the repository, with no `/` in front"
    } else if pattern != pattern.trim() {
        "it starts or ends with a space"
    } else {
        return None;
    };
    Some(flaw.to_owned())
}

fn has_alternatives(pattern: &str) -> bool {
    let mut braced = pattern.split('{').skip(1).filter_map(|rest| rest.split_once('}'));
    braced.any(|(inside, _)| inside.contains(','))
}
