//! The arguments that `check_contract` and `generate_contract_test` share.

use bon::Builder;
use qarail_checks::TokenPlace;
use qarail_context::{Bounded, Call, ToolError};
use qarail_contract::Spec;
use qarail_contract::evidence::{Inputs, locate};
use qarail_contract::model::Operation;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::spec::{live_address, load_confined};

/// How to call an operation. What is left out comes from the spec.
#[derive(Debug, Default, Deserialize, JsonSchema, Builder)]
#[serde(default)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct OperationArguments {
    /// If `endpoint` has none. Default GET.
    pub method: Option<String>,
    /// Values for {placeholders}. Default: the spec's examples, or ids that the app lists.
    #[builder(default)]
    pub path_params: Map<String, Value>,
    /// Query parameters, by name.
    #[builder(default)]
    pub query: Map<String, Value>,
    /// Headers, by name.
    #[builder(default)]
    pub headers: Map<String, Value>,
    /// The request's body. Default: made from the spec.
    pub body: Option<Value>,
    /// Role to log in as, or `anonymous`. Default: admin.
    pub role: Option<String>,
    /// Path, URL or REV:PATH. Default: the repository's spec, or else the app's.
    pub spec: Option<String>,
    /// Default: any declared 2xx.
    pub expected_status: Option<Bounded<100, 599>>,
}

impl OperationArguments {
    pub(super) async fn load_spec(&self, call: &Call) -> Result<Spec, ToolError> {
        if let Some(address) = &self.spec {
            return load_confined(call, address).await;
        }
        let layout = &call.config().target.layout;
        let saved = load_confined(call, layout.spec()).await;
        let is_absent = !layout.names_spec() && !call.context().root().join(layout.spec()).exists();
        if is_absent
            && let Ok(address) = live_address(call).await
            && let Ok(live) = load_confined(call, &address).await
        {
            return Ok(live);
        }
        saved
    }

    pub(super) async fn inputs(&self, call: &Call) -> Inputs {
        let auth = &call.config().target.auth;
        let base_path = match call.target_url().await {
            Ok(url) => url.as_url().path().to_owned(),
            // A test can be written while the target is down.
            Err(_) => String::new(),
        };
        Inputs {
            path_params: self.path_params.clone(),
            query: self.query.clone(),
            headers: self.headers.clone(),
            body: self.body.clone(),
            role: self.role.clone(),
            default_role: auth.default_role().map(String::from),
            token_place: auth.token_header.as_deref().map(TokenPlace::header),
            expected_status: self.expected_status.and_then(|status| status.get().try_into().ok()),
            base_path,
            ..Inputs::default()
        }
    }

    /// The operation at `endpoint`, and what to call it with.
    pub(super) async fn operation<'a>(
        &self,
        call: &Call,
        spec: &'a Spec,
        endpoint: &str,
    ) -> Result<(&'a Operation, Inputs), ToolError> {
        let (operation, mut path_params) = locate(spec, endpoint, self.method.as_deref())?;
        let mut inputs = self.inputs(call).await;
        // `endpoint` may have its own names for the placeholders.
        let segments = endpoint.trim_end_matches([' ', '/']).rsplit('/');
        for (given, declared) in segments.zip(operation.path.trim_end_matches('/').rsplit('/')) {
            let given = given.trim_matches(['{', '}', ':']);
            let declared = declared.trim_matches(['{', '}', ':']);
            if operation.placeholders().any(|name| name == declared)
                && operation.placeholders().all(|name| name != given)
                && let Some(value) = inputs.path_params.shift_remove(given)
            {
                path_params.insert(declared.to_owned(), value);
            }
        }
        path_params.append(&mut inputs.path_params);
        inputs.path_params = path_params;
        Ok((operation, inputs))
    }
}
