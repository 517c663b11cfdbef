//! Finding the description of the application that is explored.

use qarail_checks::{Method, Request, Statuses, Step};
use qarail_context::{Call, Code, ToolError};
use qarail_contract::{MAX_BYTES, Spec};
use qarail_explore::Caller;
use qarail_target::Target;

use crate::spec::{load_in_part, read_in_part};

/// Where frameworks publish a description.
pub const USUAL_PATHS: &[&str] = &[
    "/openapi.json",
    "/openapi.yaml",
    "/swagger.json",
    "/swagger.yaml",
    "/v3/api-docs",
    "/v2/api-docs",
    "/api-docs",
    "/api-json",
    "/api/openapi.json",
    "/api/v1/openapi.json",
    "/api/swagger.json",
    "/api/schema/",
    "/api/spec.yaml",
    "/swagger/v1/swagger.json",
    "/swagger/doc.json",
    "/swagger.v1.json",
    "/openapi/v1.json",
    "/docs/openapi.json",
    "/documentation/json",
    "/q/openapi",
    "/openapi",
    "/__api__",
];

/// The description that was `named`, or else the project's, or else the application's own.
pub(super) async fn find(
    call: &Call,
    named: Option<&str>,
    target: &Target<'_>,
    is_configured: bool,
    caller: Option<&Caller>,
) -> Result<Spec, ToolError> {
    let config = &call.config().target;
    let saved = call.context().root().join(config.layout.spec());
    let mut paths = Vec::from(USUAL_PATHS);
    match named {
        Some(address) => {
            match address.strip_prefix(&target.url().as_url().origin().ascii_serialization()) {
                // It may need a login.
                Some(path) if path.starts_with('/') => paths = vec![path],
                _ => return load_in_part(call, address).await,
            }
        }
        None if !is_configured => {}
        None if config.layout.spec().contains("://") => {
            return load_in_part(call, config.layout.spec()).await;
        }
        None if saved.exists() || config.layout.names_spec() => {
            return load_in_part(call, &saved.to_string_lossy()).await;
        }
        None if config.environment.live_spec().contains("://") => {
            return load_in_part(call, config.environment.live_spec()).await;
        }
        None => paths.insert(0, config.environment.live_spec()),
    }

    // It is either below the address or at the top of its host.
    let base = target.url().as_url().path().trim_end_matches('/');
    let prefixes = if base.is_empty() || named.is_some() { vec![""] } else { vec![base, ""] };
    let mut unreadable = None;
    for prefix in prefixes {
        for path in &paths {
            let path = format!("{prefix}/{}", path.trim_start_matches('/'));
            let response = target.fetch_from_host(&step(&path, caller)?, MAX_BYTES + 1).await?;
            let text = String::from_utf8_lossy(&response.body);
            let looks_right = text.contains("paths") && !text.trim_start().starts_with('<');
            if Statuses::SUCCESS.contains(response.status) && looks_right {
                let url = target.url().as_url().join(&path).map_err(ToolError::internal)?;
                match read_in_part(call, &url, response.body).await {
                    Ok(spec) => return Ok(spec),
                    Err(error) => unreadable = unreadable.or(Some(error)),
                }
            }
        }
    }
    match (unreadable, named) {
        (Some(error), _) => Err(error),
        // This follows a redirect, or says what is wrong.
        (None, Some(address)) => load_in_part(call, address).await,
        (None, None) => {
            let message =
                format!("`{}` publishes no OpenAPI description at the usual paths", target.url());
            let remedy = "name its file or URL with `--spec`, or the tool's `spec`";
            Err(ToolError::new(Code::NotFound, message, remedy).lacking(["spec"]))
        }
    }
}

/// A GET of `path` by `caller`.
pub(super) fn step(path: &str, caller: Option<&Caller>) -> Result<Step, ToolError> {
    let mut step = Step::new(Request::new(Method::Get, path)?, Vec::new());
    if let Some(Caller { role, headers }) = caller {
        step.role.clone_from(role);
        for (name, value) in headers {
            step.request.set_header(name, value)?;
        }
    }
    Ok(step)
}
