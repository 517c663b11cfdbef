//! Sending requests and checks to the application.

use std::fmt;
use std::io::Read;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bon::Builder;
use flate2::read::MultiGzDecoder;
use qarail_checks::{
    CannotJudge, Check, Method, Observed, Request, Response, Saved, Statuses, Step, TokenPlace,
    names_credential,
};
use qarail_config::{Auth, AuthMode, Variables, WebUrl};
use qarail_exec::{HttpClient, Limits, heavy, off_workers};
use qarail_fault::StopFlag;
use qarail_policy::{ControlEnvironment, Denial, Permit, WriteToTarget};

use crate::{Sessions, TargetError};

/// The most bytes of a response's body that are read.
pub const MAX_BODY: usize = 8 << 20;

/// A body of up to this many bytes is judged at once, and waits for no heavy work.
const SMALL_BODY: usize = 64 << 10;

type Listener<'a> = Box<dyn Fn(&str) + Send + Sync + 'a>;

/// The application at one address, as one agent may call it.
#[derive(Builder)]
pub struct Target<'a> {
    /// Where it answers.
    pub(crate) url: WebUrl,
    /// How to log in to it.
    pub(crate) auth: &'a Auth,
    /// Where its passwords and tokens are.
    pub(crate) variables: &'a Variables,
    /// What sends the requests.
    http: &'a HttpClient,
    /// Whether the agent may log in and change data. A denial is kept until a request needs that.
    control: Result<Permit<ControlEnvironment>, Denial>,
    /// Whether this application's data may be changed now. It is kept in the same way.
    writes: Result<Permit<WriteToTarget>, Denial>,
    #[builder(skip = Instant::now())]
    began: Instant,
    /// The sessions to use and add to; by default its own.
    #[builder(default)]
    pub(crate) sessions: Arc<Sessions>,
    /// Told of each token and cookie that a role is given, so that it can be redacted.
    #[builder(default = Box::new(|_| ()))]
    pub(crate) on_credential: Listener<'a>,
    /// How long one request may take; by default 15 seconds.
    #[builder(default = Duration::from_secs(15))]
    deadline: Duration,
    #[builder(skip = MAX_BODY)]
    max_body: usize,
}

/// One step of a check that was sent.
#[derive(Debug)]
pub struct Exchange {
    /// The step, with saved values filled in.
    pub step: Step,
    /// What the application answered.
    pub response: Response,
    /// How that compares with what the step expects, if it was judged.
    pub observed: Option<Observed>,
}

/// Which steps of a check have their responses judged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Judged {
    /// Each of them.
    EveryStep,
    /// Only those that lead up to the last, whose response is just to be shown.
    AllButLast,
}

impl Target<'_> {
    /// The base address, which every request's path is appended to.
    pub fn url(&self) -> &WebUrl {
        &self.url
    }

    /// Gives each request `deadline` to finish in.
    #[must_use]
    pub fn within(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// Reads no more than `max_body` bytes of a response.
    #[must_use]
    pub fn reading_at_most(self, max_body: usize) -> Self {
        Self { max_body, ..self }
    }

    /// Forgets the sessions that are open, which the application may have forgotten too.
    #[must_use]
    pub fn without_sessions(self) -> Self {
        Self { sessions: Arc::default(), ..self }
    }

    /// Runs `check`, and returns what each step met, with its response.
    pub async fn run(&self, check: &Check) -> Result<Vec<(Observed, Response)>, TargetError> {
        let mut results = Vec::new();
        for exchange in self.send_all(check, Judged::EveryStep).await? {
            if let Some(observed) = exchange.observed {
                results.push((observed, exchange.response));
            }
        }
        Ok(results)
    }

    /// Sends the steps of `check` in turn, passing saved values on.
    ///
    /// Nothing is sent unless every step is allowed. It stops at a step that fails and so has no
    /// value to pass on.
    pub async fn send_all(
        &self,
        check: &Check,
        judged: Judged,
    ) -> Result<Vec<Exchange>, TargetError> {
        for step in &check.steps {
            self.admit(step)?;
        }
        let mut exchanges = Vec::new();
        let mut saved = Saved::with_fresh(fastrand::u32(..));
        for (number, step) in (1..).zip(&check.steps) {
            let written_headers = step.request.headers();
            let step = saved.fill(step)?;
            // A saved value that fills a credential header has to be redacted from now on.
            for (name, value) in step.request.headers() {
                if names_credential(name) && written_headers.get(name) != Some(value) {
                    (self.on_credential)(value.rsplit(' ').next().unwrap_or(value));
                }
            }
            let response = self.send_with_control(&step).await?;
            let is_judged = judged == Judged::EveryStep || number < check.steps.len();
            let is_small = response.body.len() <= SMALL_BODY;
            let judge = move |stop: &StopFlag| {
                let observed = is_judged.then(|| step.judge_until(&response, stop)).transpose()?;
                let next = saved.take(&step, &response).map(|()| saved);
                Ok::<_, CannotJudge>((Exchange { step, response, observed }, next))
            };
            let (exchange, next) =
                if is_small { off_workers(judge).await? } else { heavy(judge).await? };
            let has_failed = exchange.observed.as_ref().is_some_and(|it| it.violation_count > 0);
            exchanges.push(exchange);
            if next.is_err() && has_failed {
                break;
            }
            saved = next?;
        }
        Ok(exchanges)
    }

    /// Like [`send`](Self::send), but a failure of this request alone is a response to be judged.
    ///
    /// A closed connection and a 503 are also what a stopped application gives, so another request
    /// has to show that it is serving. Many applications mean their 503, so that counts only
    /// against a step that expects nothing but the absence of a server's error.
    pub async fn send_with_control(&self, step: &Step) -> Result<Response, TargetError> {
        let forbids_only_errors =
            step.expect.iter().any(|expected| expected.status == Statuses::NO_SERVER_ERROR);
        match self.send(step).await {
            Ok(mut response) if response.status == 503 && forbids_only_errors => {
                response.is_failure_of_its_own = self.is_serving().await;
                Ok(response)
            }
            Err(error) if error.is_dropped() && self.is_serving().await => {
                Ok(Response::new(Response::DROPPED, Vec::new()))
            }
            result => result,
        }
    }

    /// Whether the application answers at all.
    pub async fn is_serving(&self) -> bool {
        let Ok(request) = Request::new(Method::Get, "/") else { return false };
        let reply = self.exchange(&request).await;
        reply.is_ok_and(|reply| !(502..=504).contains(&reply.response.status))
    }

    /// Sends the request of `step` under its role, and judges nothing.
    ///
    /// After a refusal that may mean that its session has ended, the role logs in once more.
    pub async fn send(&self, step: &Step) -> Result<Response, TargetError> {
        self.admit(step)?;
        let Some(role) = &step.role else { return Ok(self.deliver(&step.request).await?.response) };
        let place = &self.token_place(step);

        let session = self.session(role, None).await?;
        let mut reply = self.deliver(&session.sign(&step.request, place)?).await?;
        let status = reply.response.status;
        if self.auth.mode == AuthMode::Login
            && (session.may_have_ended(step, status)
                || session.may_be_outdated(step, status, self.began))
        {
            let session = self.session(role, Some(&session)).await?;
            reply = self.deliver(&session.sign(&step.request, place)?).await?;
        }
        let Reply { response, cookies } = reply;
        self.report_cookies(&cookies);
        if let Some(session) = self.sessions.0.lock().await.get_mut(&self.key(role)) {
            session.accept(cookies);
        }
        Ok(response)
    }

    /// Reads a document of up to `max_body` bytes, at a path that starts at the top of the
    /// application's host. A description is often there, and may need a login.
    pub async fn fetch_from_host(
        &self,
        step: &Step,
        max_body: usize,
    ) -> Result<Response, TargetError> {
        self.admit(step)?;
        let request = match &step.role {
            Some(role) => {
                self.session(role, None).await?.sign(&step.request, &self.token_place(step))?
            }
            None => step.request.clone(),
        };
        let origin = self.url.as_url().origin().ascii_serialization();
        Ok(self.exchange_at(&origin, &request, max_body).await?.response)
    }

    /// A `curl` command that sends the request of `step`, with its role's token left to `$TOKEN`.
    pub fn curl(&self, step: &Step) -> String {
        let mut step = step.clone();
        step.token_place = self.token_place(&step);
        step.curl(&self.url.to_string())
    }

    fn token_place(&self, step: &Step) -> TokenPlace {
        match self.auth.token_header.as_deref() {
            Some(header) => TokenPlace::header(header),
            None => step.token_place.clone(),
        }
    }

    fn admit(&self, step: &Step) -> Result<(), Denial> {
        if !step.request.is_safe()
            && let Err(denial) = &self.writes
        {
            return Err(denial.clone());
        }
        if step.role.is_some() { self.require_control() } else { Ok(()) }
    }

    pub(crate) fn require_control(&self) -> Result<(), Denial> {
        match &self.control {
            Ok(_) => Ok(()),
            Err(denial) => Err(denial.clone()),
        }
    }

    /// Like [`exchange`](Self::exchange), but reports an unanswered write as an unknown outcome.
    async fn deliver(&self, request: &Request) -> Result<Reply, TargetError> {
        self.exchange(request).await.map_err(|error| match error {
            TargetError::Http(cause) if cause.may_have_arrived() && !request.is_safe() => {
                TargetError::Unanswered(cause)
            }
            error => error,
        })
    }

    pub(crate) async fn exchange(&self, request: &Request) -> Result<Reply, TargetError> {
        self.exchange_at(&self.url.to_string(), request, self.max_body).await
    }

    async fn exchange_at(
        &self,
        base: &str,
        request: &Request,
        max_body: usize,
    ) -> Result<Reply, TargetError> {
        let mut message = http::Request::builder()
            .method(request.method().to_string().as_str())
            .uri(format!("{base}{}", request.path_and_query()));
        for (name, value) in request.headers() {
            message = message.header(name, value);
        }
        let message = message.body(request.body().unwrap_or_default().into())?;
        let reply = self.http.send(message, Limits::new(self.deadline, max_body)).await?;

        let (head, body) = reply.into_parts();
        let mut response = Response::new(head.status.as_u16(), body.bytes);
        response.truncated = body.truncated;
        let mut cookies = Vec::new();
        for (name, value) in &head.headers {
            let text = String::from_utf8_lossy(value.as_bytes());
            if name == http::header::SET_COOKIE {
                cookies.extend(parse_set_cookie(&text));
            }
            let entry = response.headers.entry(name.to_string());
            entry.and_modify(|all| *all += &format!(", {text}")).or_insert_with(|| text.into());
        }
        if response.header("content-encoding").is_some_and(|name| name.eq_ignore_ascii_case("gzip"))
        {
            response = off_workers(move |_| unzip(response, max_body)).await;
        }
        if self.is_login(request) {
            self.report_login(&response, &cookies);
        }
        Ok(Reply { response, cookies })
    }

    /// Reports the cookies that a role was given. Those of an anonymous call are nobody's
    /// credential, and often hold plain text, such as the path to return to.
    pub(crate) fn report_cookies(&self, cookies: &[(String, String)]) {
        for (name, value) in cookies {
            if is_secret_cookie(name, value) {
                (self.on_credential)(value);
            }
        }
    }
}

pub(crate) struct Reply {
    pub(crate) response: Response,
    /// The name and value of each cookie that the response sets.
    pub(crate) cookies: Vec<(String, String)>,
}

/// Unpacks a gzip body, up to `max_body` bytes. One that is not gzip stays as it came.
fn unzip(mut response: Response, max_body: usize) -> Response {
    let mut body = Vec::new();
    let mut decoder = MultiGzDecoder::new(&response.body[..]).take(max_body as u64 + 1);
    if decoder.read_to_end(&mut body).is_ok() {
        response.truncated |= body.len() > max_body;
        body.truncate(max_body);
        response.body = body;
    }
    response
}

/// Whether a cookie is a credential, and not a setting such as a time zone. Masking a setting would
/// garble every reply that has it.
fn is_secret_cookie(name: &str, value: &str) -> bool {
    const TELLING: [&str; 9] =
        ["sess", "sid", "token", "auth", "jwt", "csrf", "xsrf", "remember", "key"];
    let name = name.to_lowercase();
    let longest_run = value.split(|c: char| !c.is_ascii_alphanumeric()).max_by_key(|run| run.len());
    let looks_random = longest_run
        .is_some_and(|run| run.len() >= 12 && run.contains(|c: char| c.is_ascii_digit()));
    value.len() >= 12 && (looks_random || TELLING.iter().any(|word| name.contains(word)))
}

/// The name and the value in a `Set-Cookie` header. A session talks to one address only, so the
/// attributes that say where a cookie may go do not matter.
fn parse_set_cookie(header: &str) -> Option<(String, String)> {
    let (name, value) = header.split(';').next()?.split_once('=')?;
    Some((name.trim().to_owned(), value.trim().to_owned()))
}

impl fmt::Debug for Target<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Target").field("url", &self.url).finish_non_exhaustive()
    }
}
