//! Storing the checks of one call.

use qarail_checks::Definitions;
use qarail_context::{Call, ToolError};
use qarail_proof::Conditions;
use qarail_prover::checks::{self, Protection, SavedCheck};
use qarail_store::{ArtifactUri, Source};

use super::checker::Run;

/// What the checks of one call have in common, so that it is worked out and stored once.
pub(super) struct Keeper<'a> {
    call: &'a Call,
    conditions: Conditions,
    protection: Protection,
    definitions: Definitions,
    definitions_at: Option<ArtifactUri>,
}

impl<'a> Keeper<'a> {
    /// For checks that run from now on.
    pub(super) async fn new(call: &'a Call) -> Result<Self, ToolError> {
        Ok(Self {
            call,
            conditions: checks::conditions(call).await?,
            protection: Protection::default(),
            definitions: Definitions::default(),
            definitions_at: None,
        })
    }

    /// Stores the definitions that a sweep has taken out of its checks.
    pub(super) async fn share(&mut self, definitions: Definitions) -> Result<(), ToolError> {
        // Masking would change what they say. Then each check is stored whole, and judged by itself
        // on whether it can be replayed.
        if !definitions.is_empty() && self.call.redacted(&definitions)? == definitions {
            let content = serde_json::to_vec(&definitions).map_err(ToolError::internal)?;
            let mut transaction = self.call.write().await?;
            let run = self.call.run().await?;
            let uri =
                transaction.put_artifact(run, "schemas.json", &content, Source::Server).await?;
            transaction.commit().await?;
            self.definitions_at = Some(uri);
        }
        self.definitions = definitions;
        Ok(())
    }

    pub(super) async fn save(&self, run: Run) -> Result<SavedCheck, ToolError> {
        let Run { mut check, observed, shares_definitions, .. } = run;
        if shares_definitions {
            match &self.definitions_at {
                Some(uri) => check.definitions_at = Some(uri.to_string()),
                None => self.definitions.give_back(&mut check),
            }
        }
        let is_about_access =
            self.protection.was_bypassed(self.call.context(), &check, &observed).await;
        checks::save_found(self.call, &check, &self.conditions, observed, is_about_access).await
    }
}
