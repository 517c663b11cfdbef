//! The `generate_contract_test` tool.

use std::fmt;
use std::time::Duration;

use bon::Builder;
use qarail_checks::{Check, Method, Request};
use qarail_config::{Auth, AuthMode, Encoding};
use qarail_context::{Call, Code, Effect, Tool, ToolError, page};
use qarail_contract::Spec;
use qarail_contract::evidence::{self, Ids, Inputs, Login, TestSetting};
use qarail_contract::model::Operation;
use qarail_prover::checks;
use qarail_store::{ArtifactUri, Event, Source};
use qarail_target::TargetError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::OperationArguments;
use super::checker::Checker;

const NOT_RUN: &str = "It has not been run. For evidence that replays, use `check_contract`.";

/// Generate a pytest file that makes `check_contract`'s check of one operation. It is kept outside
/// git; give its `path` to `run_test`. FAILED means a broken contract, and ERROR no verdict.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct GenerateContractTest {
    /// Such as `GET /orders/{id}`.
    pub endpoint: String,
    /// What you expect to break; noted in the file.
    pub expectation: Option<String>,
    /// How to call it.
    #[serde(flatten)]
    #[builder(default)]
    pub arguments: OperationArguments,
}

/// The result of [`GenerateContractTest`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct GeneratedTest {
    /// The file that was written, in the state folder.
    pub path: String,
    /// The address of a copy that never changes.
    pub uri: ArtifactUri,
    /// Its text.
    pub source: String,
    /// Whether `source` was cut. The file and the artifact are whole.
    pub truncated: bool,
    /// The first status that it accepts.
    pub expected_status: u16,
    /// The properties that the body must have.
    pub required_fields: Vec<String>,
    /// The properties that each item of a collection must have.
    pub required_item_fields: Vec<String>,
    /// What was guessed or left out.
    pub warnings: Vec<String>,
}

impl Tool for GenerateContractTest {
    const NAME: &str = "generate_contract_test";
    const EFFECT: Effect = Effect::Adds;
    const OWN_THREAD: bool = true;
    const IDEMPOTENT: bool = true;
    const OPEN_WORLD: bool = true;
    const MORE: &str = "read its `uri` with `get_artifact`";
    type Output = GeneratedTest;

    fn notices(_: &GeneratedTest) -> Vec<String> {
        vec![NOT_RUN.to_owned()]
    }

    async fn run(self, call: &Call) -> Result<GeneratedTest, ToolError> {
        let spec = self.arguments.load_spec(call).await?;
        let (operation, inputs) = self.arguments.operation(call, &spec, &self.endpoint).await?;
        let (check, warnings) = portable_check(call, &spec, operation, inputs).await?;

        let auth = &call.config().target.auth;
        let first = check.steps.first();
        let role = first.and_then(|step| step.role.as_deref());
        let mut token_env = None;
        if auth.mode == AuthMode::Token
            && let Some(role) = role
        {
            let variable = auth
                .credential_variable(role)
                .ok_or_else(|| TargetError::unknown_role(auth, role))?;
            token_env = Some(variable.to_owned());
        }
        let setting = TestSetting {
            expectation: call.redact(self.expectation.as_deref().unwrap_or_default()),
            base_url: call.target_url().await.ok().map(String::from),
            token_env,
            login: login(auth, role)?,
        };
        let source = evidence::pytest(&check, &setting);
        let (path, uri) = save(call, &check.title, &source).await?;

        let expected = first.and_then(|step| step.expect.first());
        let required = expected.map(evidence::required_fields).unwrap_or_default();
        let shown = page::fitting(&source, page::WHOLE);
        Ok(GeneratedTest {
            path,
            uri,
            source: shown.to_owned(),
            truncated: shown.len() < source.len(),
            expected_status: expected.map_or(200, |expected| expected.status.min),
            required_fields: required.of_body,
            required_item_fields: required.of_items,
            warnings,
        })
    }
}

/// The check of `operation` without credentials, and warnings of what was guessed or left out.
async fn portable_check(
    call: &Call,
    spec: &Spec,
    operation: &Operation,
    mut inputs: Inputs,
) -> Result<(Check, Vec<String>), ToolError> {
    inputs.withholds_credentials = true;
    // A test can be written without the application; the warnings say what was guessed.
    inputs.guessed_path_params = match call.target().await {
        Ok(target) => {
            let target = target.within(Duration::from_secs(3));
            Checker::new(spec, &target).best_ids(operation, &inputs).await
        }
        Err(_) => Ids::default().best_guess(spec, operation),
    };
    inputs.guessed_path_params.retain(|name, _| !inputs.path_params.contains_key(name));
    let mut warnings = Vec::new();
    for (name, value) in &inputs.guessed_path_params {
        warnings.push(format!("`path_params.{name}` is guessed as {value}"));
    }

    let unmasked = evidence::check(spec, operation, &inputs)?;
    let mut check = checks::without_credentials(call, &unmasked)?;
    for (step, unmasked) in check.steps.iter_mut().zip(&unmasked.steps) {
        if step.request != unmasked.request {
            let reason = "a credential in the request had to be masked";
            step.inconclusive
                .extend([400, 401, 403, 404, 422].map(|status| (status, reason.to_owned())));
        }
    }
    inputs.withholds_credentials = false;
    if check != evidence::check(spec, operation, &inputs)? {
        warnings.push("a credential in the request is left out; the test can only log in".into());
    }
    Ok((check, warnings))
}

fn login(auth: &Auth, role: Option<&str>) -> Result<Option<Login>, TargetError> {
    let (AuthMode::Login, Some(path), Some(role)) = (auth.mode, auth.login_path(), role) else {
        return Ok(None);
    };
    let (_, account) = auth.role(role).ok_or_else(|| TargetError::unknown_role(auth, role))?;
    Ok(Some(Login {
        path: Request::new(Method::Post, path)?.path_and_query(),
        form: auth.encoding == Encoding::Form,
        username_field: auth.username_field.clone(),
        password_field: auth.password_field.clone(),
        token_path: auth.token_path.clone(),
        username: account.username.clone(),
        password_env: account.password_env.clone(),
    }))
}

/// Writes the test as a new file and as an artifact, and returns where each is.
async fn save(call: &Call, title: &str, source: &str) -> Result<(String, ArtifactUri), ToolError> {
    let words = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let slug = words.collect::<Vec<_>>().join("_").to_lowercase();
    let stem = format!("test_contract_{}", page::head(&slug, 150));
    let name = format!("{stem}.py");
    let folder = call.context().state_dir().join("generated");

    // The transaction is a lock: it keeps two calls from picking the same file name.
    let mut transaction = call.write().await?;
    let mut file = folder.join(&name);
    let mut number = 1;
    while std::fs::read(&file).is_ok_and(|other| other != source.as_bytes()) {
        number += 1;
        file = folder.join(format!("{stem}_{number}.py"));
    }
    let path = file.display().to_string();
    qarail_exec::write_atomically(&file, source.as_bytes()).map_err(|cause| {
        let message = format!("could not write `{path}`: {cause}");
        ToolError::new(Code::Unavailable, message, "make the state folder writable")
    })?;

    let run = call.run().await?;
    let uri = transaction.put_artifact(run, &name, source.as_bytes(), Source::Server).await?;
    let event = Event::ContractTest {
        endpoint: title.to_owned(),
        path: path.clone(),
        uri: uri.to_string(),
    };
    call.record_in(&mut transaction, event).await?;
    transaction.commit().await?;
    Ok((path, uri))
}

impl fmt::Display for GeneratedTest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Wrote {}, and stored it as {}", self.path, self.uri)?;
        writeln!(f, "{NOT_RUN}")?;
        for warning in &self.warnings {
            writeln!(f, "Warning: {warning}")?;
        }
        write!(f, "\n{}", self.source)?;
        if self.truncated {
            write!(f, "\n[Cut. For the rest, read its `uri` with `get_artifact`.]")?;
        }
        Ok(())
    }
}
