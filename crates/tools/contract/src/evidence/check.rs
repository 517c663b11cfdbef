//! The `check_contract` tool.

use bon::Builder;
use qarail_checks::Definitions;
use qarail_context::{Call, Code, Effect, Tool, ToolError};
use qarail_contract::Spec;
use schemars::JsonSchema;
use serde::Deserialize;

use super::checker::Checker;
use super::keeper::Keeper;
use super::{CheckedOperation, Conformance, OperationArguments, Unreached};

/// Call the running app (see `spin_up`) and check status, headers and body against its OpenAPI spec;
/// a protected operation must also refuse an anonymous call. Returns violations, and a `uri` to cite
/// as `test_output` evidence in `emit_envelope`. Requests are real: a POST or DELETE changes data.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct CheckContract {
    /// Such as `GET /orders/{id}`. Omit to sweep every GET.
    pub endpoint: Option<String>,
    /// How to call it.
    #[serde(flatten)]
    #[builder(default)]
    pub arguments: OperationArguments,
}

impl Tool for CheckContract {
    const NAME: &str = "check_contract";
    const EFFECT: Effect = Effect::Overwrites;
    const OWN_THREAD: bool = true;
    const OPEN_WORLD: bool = true;
    const MORE: &str = "check one `endpoint` at a time";
    const UNTRUSTED: &[&str] = &["violations"];
    type Output = Conformance;

    async fn run(self, call: &Call) -> Result<Conformance, ToolError> {
        let spec = self.arguments.load_spec(call).await?;
        match &self.endpoint {
            Some(endpoint) => self.check_one(call, &spec, endpoint).await,
            None => self.sweep(call, &spec).await,
        }
    }
}

impl CheckContract {
    async fn check_one(
        &self,
        call: &Call,
        spec: &Spec,
        endpoint: &str,
    ) -> Result<Conformance, ToolError> {
        let (operation, inputs) = self.arguments.operation(call, spec, endpoint).await?;
        if !matches!(operation.method.as_str(), "GET" | "HEAD" | "OPTIONS") {
            // The target would refuse too, but only after the agent had corrected its arguments.
            call.context().write_to_target().map(drop)?;
        }
        let target = call.target().await?;
        let keeper = Keeper::new(call).await?;
        let mut checker = Checker::new(spec, &target);
        let lists_read = checker.read_lists(operation, &inputs).await;
        let run = match (checker.check(operation, &inputs).await, lists_read) {
            // When an id is missing, the reason that its list was unreadable is the better error.
            (Err(error), Err(cause)) if !error.missing().is_empty() => return Err(cause),
            (run, _) => run?,
        };

        let mut result = Conformance::default();
        result.add(&target, keeper.save(run).await?, usize::MAX);
        if let Some(CheckedOperation { status, curl, uri, .. }) = result.checked.first() {
            result.status = Some(*status);
            result.curl = Some(curl.clone());
            result.uri = Some(uri.clone());
        }
        Ok(result.finished())
    }

    async fn sweep(&self, call: &Call, spec: &Spec) -> Result<Conformance, ToolError> {
        /// So that one operation's long list leaves room for the others.
        const VIOLATIONS_EACH: usize = 10;
        let OperationArguments { method, body, expected_status, .. } = &self.arguments;
        let is_get = method.as_ref().is_none_or(|method| method.trim().eq_ignore_ascii_case("GET"));
        if !is_get || body.is_some() || expected_status.is_some() {
            let message = "a sweep sends GET only, and takes no `body` or `expected_status`";
            let error = ToolError::new(Code::InvalidArgument, message, "name one `endpoint`");
            return Err(error.lacking(["endpoint"]));
        }
        let target = call.target().await?;
        let mut keeper = Keeper::new(call).await?;
        let inputs = self.arguments.inputs(call).await;
        let mut definitions = Definitions::default();
        let runs = Checker::new(spec, &target).sweep(call, &inputs, &mut definitions).await?;
        keeper.share(definitions).await?;

        let mut result = Conformance::default();
        let mut unjudged = None;
        for (operation, run) in runs {
            match run {
                Ok(run) => result.add(&target, keeper.save(run).await?, VIOLATIONS_EACH),
                Err(error) => {
                    let endpoint = format!("{} {}", operation.method, operation.path);
                    result.unreached.push(Unreached { endpoint, reason: error.to_string() });
                    // An operation that only lacks a value, such as an id, is no error of the sweep.
                    if error.code() != Code::InvalidArgument || error.missing().is_empty() {
                        unjudged.get_or_insert(error);
                    }
                }
            }
        }
        match unjudged {
            // A target that is down says nothing about the contract, either way.
            Some(error) if result.checked.is_empty() => Err(error),
            _ => Ok(result.finished()),
        }
    }
}
