//! Finding the paths at which the application describes itself, and says that it is up.

use qarail_checks::{Method, Request, Response, Step};
use qarail_contract_tools::USUAL_PATHS;

use super::start::Application;
use crate::doctor::{Verdict, target};
use crate::init::config::{key, scalar};
use crate::init::draft::Draft;
use crate::init::files::is_among;
use crate::init::record::Basis::Tried;
use crate::spec::{Inspect, Inspected};

/// Where frameworks show a description to people. Such a page names the description's own path.
const DOCUMENTATION_PAGES: [&str; 6] =
    ["/docs", "/docs/", "/api/docs", "/api/docs/", "/redoc", "/swagger/"];
const HEALTH_PATHS: [&str; 8] = [
    "/health",
    "/healthz",
    "/api/health",
    "/actuator/health",
    "/up",
    "/readyz",
    "/ping",
    "/status",
];
const HEALTH_WORDS: &str = "health healthz healthcheck health-check health_check readyz ready ping";
const ABSENT_PATH: &str = "/qarail-asks-for-what-is-not-there";

/// Finds the application's own OpenAPI document.
pub(super) async fn description(
    application: &Application,
    draft: &mut Draft,
) -> (Verdict, Option<Inspected>) {
    let context = &application.context;
    let configured = context.config().target.environment.live_spec();
    let mut paths = vec![configured.to_owned()];
    if !draft.is_persons(key::LIVE_SPEC) {
        for page in DOCUMENTATION_PAGES {
            if let Some(response) = get(application, page).await.filter(is_success) {
                paths.extend(descriptions_named_in(&String::from_utf8_lossy(&response.body)));
            }
        }
        paths.extend(USUAL_PATHS.iter().map(|&path| path.to_owned()));
    }
    for path in paths {
        let address = if path.contains("://") {
            path.clone()
        } else {
            format!("{}/{}", application.url, path.trim_start_matches('/'))
        };
        if let Ok(inspected) = context.call(Inspect(address)).await
            && inspected.operations > 0
        {
            draft.put(key::LIVE_SPEC, Some(scalar(&path)), Tried);
            return (Verdict::ok(format!("`{path}` has {inspected}")), Some(inspected));
        }
    }
    if draft.is_set(key::LIVE_SPEC) {
        let detail = format!("`{configured}` gives no OpenAPI document");
        return (Verdict::fail(detail, format!("mend `{}`", key::LIVE_SPEC)), None);
    }
    (Verdict::skip("it publishes no OpenAPI document at the usual paths"), None)
}

/// The quoted paths in `page` that may lead to a description, and not to a script or a picture.
fn descriptions_named_in(page: &str) -> Vec<String> {
    const MAX_PATHS: usize = 5;
    let is_likely = |text: &&str| {
        let name = text.rsplit('/').next().unwrap_or_default();
        let is_document =
            name.rsplit_once('.').is_none_or(|(_, end)| is_among(end, "json yaml yml"));
        let is_named =
            ["openapi", "swagger", "schema", "spec"].iter().any(|word| text.contains(word));
        text.starts_with('/') && !text.starts_with("//") && is_document && is_named
    };
    page.split(['"', '\'']).filter(is_likely).take(MAX_PATHS).map(str::to_owned).collect()
}

/// Finds a path that succeeds, and not only because the application answers every path alike.
pub(super) async fn health(
    application: &Application,
    description: Option<&Inspected>,
    draft: &mut Draft,
) -> Verdict {
    let configured = application.context.config().target.environment.health_path();
    if draft.is_persons(key::HEALTH_PATH) && draft.is_set(key::HEALTH_PATH) {
        let next = format!("mend `{}`", key::HEALTH_PATH);
        return match get(application, configured).await {
            Some(response) if is_success(&response) => answers(configured, &response),
            Some(Response { status, .. }) => {
                Verdict::fail(format!("`{configured}` answers with status {status}"), next)
            }
            None => Verdict::fail(format!("`{configured}` does not answer"), next),
        };
    }

    let is_named = |path: &&str| {
        path.split('/').rfind(|it| !it.is_empty()).is_some_and(|it| is_among(it, HEALTH_WORDS))
    };
    let described = description.iter().flat_map(|description| &description.plain_reads);
    let mut paths = Vec::from_iter(application.checked_path.as_deref());
    paths.extend(described.map(String::as_str).filter(is_named));
    paths.extend([configured].into_iter().chain(HEALTH_PATHS).chain(["/"]));

    let absent = get(application, ABSENT_PATH).await.filter(is_success);
    for path in paths {
        if let Some(response) = get(application, path).await.filter(is_success)
            && (path == "/" || absent.as_ref().is_none_or(|absent| absent.body != response.body))
        {
            draft.put(key::HEALTH_PATH, Some(scalar(path)), Tried);
            return answers(path, &response);
        }
    }
    Verdict::skip("none of the usual paths succeeds, so any answer counts as a sign of life")
}

fn answers(path: &str, response: &Response) -> Verdict {
    Verdict::ok(format!("`{path}` answers with status {}", response.status))
}

async fn get(application: &Application, path: &str) -> Option<Response> {
    let step = Step::new(Request::new(Method::Get, path).ok()?, Vec::new());
    target(&application.context, application.url.clone()).send(&step).await.ok()
}

fn is_success(response: &Response) -> bool {
    (200..300).contains(&response.status)
}
