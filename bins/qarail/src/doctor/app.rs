//! Checks of the application: that it can be started, answers, and lets each role in.

use qarail_checks::{Method, Request, Step};
use qarail_config::{AuthMode, Mode, WebUrl};
use qarail_context::{Context, ToolError};
use qarail_env_tools::{Outline, Status, leftovers};
use qarail_policy::{Agent, ControlEnvironment};
use qarail_target::Target;

use super::verdict::{Outcome, Verdict};

const NO_STACK: &str = "qarail does not start this app";

pub(super) async fn docker(context: &Context) -> Outcome {
    if context.mode() != Mode::Compose {
        return Ok(Verdict::skip(NO_STACK));
    }
    leftovers(context).await?;
    Ok(Verdict::ok("the engine answers, and Compose is installed"))
}

pub(super) async fn compose(context: &Context) -> Outcome {
    if context.mode() != Mode::Compose {
        return Ok(Verdict::skip(NO_STACK));
    }
    let outline = context.call(Outline).await?;
    if let Some(refusal) = outline.refusal {
        let next =
            "run `qarail init --try`, or choose `services` or `share` under `target.environment`";
        return Ok(Verdict::fail(refusal, next));
    }
    Ok(match outline.api {
        Some(_) => Verdict::ok(format!("Compose loads the project: {outline}")),
        None => Verdict::warn(
            format!("{outline}, and none publishes a port for the API"),
            "add `ports` to the API's service, and name it in `target.environment.api_service`",
        ),
    })
}

pub(super) async fn answers_and_logs_in(context: &Context) -> (Outcome, Outcome) {
    let target = address(context).await.map(|url| target(context, url));
    let answer = answers(context, target.as_ref()).await;
    let running = if answer.is_ok() { target.as_ref() } else { None };
    let login = login(context, running).await;
    (answer, login)
}

/// Where the tools would call the app now.
async fn address(context: &Context) -> Option<WebUrl> {
    let environment = &context.config().target.environment;
    match (context.mode(), &environment.forced_url) {
        (Mode::External, _) | (Mode::Compose | Mode::Process, Some(_)) => {
            environment.external_url().cloned()
        }
        // Without a state folder no stack was started here, and asking for its status could create
        // one.
        (Mode::Compose | Mode::Process, None) if context.state_dir().exists() => {
            context.call(Status::default()).await.ok()?.api_url?.parse().ok()
        }
        _ => None,
    }
}

/// The app as the operator may call it, whatever the agents' policies say.
pub(crate) fn target(context: &Context, url: WebUrl) -> Target<'_> {
    Target::builder()
        .url(url)
        .auth(&context.config().target.auth)
        .variables(context.variables())
        .http(context.http())
        .control(Agent::operator().permit(ControlEnvironment))
        .writes(context.write_to_target())
        .build()
}

async fn answers(context: &Context, target: Option<&Target<'_>>) -> Outcome {
    let Some(target) = target else {
        return Ok(match context.mode() {
            Mode::Compose | Mode::Process => {
                Verdict::skip("not tried, as it is not up; `qarail init --try` starts it")
            }
            _ => Verdict::warn(
                "no running app is configured",
                "a library needs none; otherwise run `qarail init --try`, or set \
                 `target.environment.start` or `api_url`",
            ),
        });
    };
    let path = context.config().target.environment.health_path();
    let step = Step::new(Request::new(Method::Get, path)?, Vec::new());
    let status = target.send(&step).await.map(|response| response.status).map_err(|cause| {
        let error = ToolError::from(cause);
        let remedy =
            "start the app, or mend `target.environment.api_url` or QARAIL_TARGET_BASE_URL";
        ToolError::new(error.code(), error.message(), remedy)
    })?;
    let detail = format!("{} answers `{path}` with status {status}", target.url());
    Ok(match status {
        500.. => Verdict::fail(detail, "read the app's log"),
        400.. => {
            Verdict::warn(detail, "set `target.environment.health_path` to a path that succeeds")
        }
        _ => Verdict::ok(detail),
    })
}

async fn login(context: &Context, target: Option<&Target<'_>>) -> Outcome {
    let auth = &context.config().target.auth;
    let mut needed: Vec<_> = match auth.mode {
        AuthMode::Login | AuthMode::Token => auth
            .role_names()
            .into_iter()
            .filter_map(|role| auth.credential_variable(role))
            .collect(),
        _ if auth.login_path().is_some() || auth.credential_variables().next().is_some() => {
            return Ok(Verdict::warn(
                "`target.auth` has no `mode`, so every call is anonymous",
                "set `mode: login` and a test account under `roles`, or `mode: token`",
            ));
        }
        _ => return Ok(Verdict::skip("none is configured")),
    };
    needed.sort_unstable();
    needed.dedup();
    let unset: Vec<_> =
        needed.into_iter().filter(|name| context.variables().get(name).is_none()).collect();
    if !unset.is_empty() {
        let detail = format!("nothing is set in `{}`", unset.join("`, `"));
        return Ok(Verdict::fail(detail, "export each here, and where the MCP client starts"));
    }
    if auth.mode != AuthMode::Login {
        return Ok(Verdict::skip("the token is set, but only a call can show that it is valid"));
    }
    let Some(target) = target else {
        return Ok(Verdict::skip("not tried: the passwords are set, but the app is not up"));
    };
    for role in auth.roles.keys() {
        target.log_in(role).await?;
    }
    let roles: Vec<_> = auth.roles.keys().map(String::as_str).collect();
    Ok(Verdict::ok(format!("logged in as `{}`", roles.join("`, `"))))
}
