//! The `contract` section: how API descriptions are found and compared.

use qarail_rules::{Ruleset, Waiver};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::WebUrl;

/// How API changes are judged.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Contract {
    /// The ruleset of the tools and the command. By default `wire` for two versions, and `declared`
    /// for the running application against its description.
    pub ruleset: Option<Ruleset>,
    /// Addresses beside the target's under which tools may fetch documents.
    pub allowed_urls: Vec<WebUrl>,
    /// Breaking changes that have been accepted.
    pub waivers: Vec<Waiver>,
    /// Accept a new value in a response's enum, and a new field in a closed response.
    pub accept_additive: bool,
}
