//! The state of an exploration, and the one way in which it sends a request.

use std::collections::{BTreeSet, HashSet};

use qarail_checks::{Expected, Method, Response, Statuses, Step};
use qarail_contract::Spec;
use qarail_contract::evidence::response_for;
use serde_json::Value;

use crate::addresses::Addresses;
use crate::blame::Blame;
use crate::confirm::Found;
use crate::conformance::Conformance;
use crate::directory::Directory;
use crate::draft::{CallerId, Draft};
use crate::endpoint::{Endpoint, EndpointId, Purpose};
use crate::history::{EntryId, History};
use crate::made::Made;
use crate::spares::Spares;
use crate::things::Things;
use crate::{
    Answer, Caller, Exploration, Noise, Server, Settings, Stop, UnknownExclusion, Unreached, rails,
};

/// After this many requests with no answer, an operation is left alone.
const MAX_SILENCES: u32 = 2;
/// How often one request is sent again after the application has asked for a pause.
const MAX_PAUSES: u32 = 5;

/// Explores the application behind `server`, which `spec` describes.
pub async fn explore<S: Server>(
    spec: &Spec,
    settings: &Settings,
    server: &mut S,
) -> Result<Exploration, UnknownExclusion> {
    let endpoints = Endpoint::all(spec, &settings.operations(spec)?, settings);
    let mut explorer = Explorer::new(spec, settings, &endpoints, server);
    let stop = explorer.run().await.err();
    Ok(explorer.finish(stop))
}

pub(crate) struct Explorer<'a, S> {
    pub(crate) spec: &'a Spec,
    pub(crate) settings: &'a Settings,
    pub(crate) endpoints: &'a [Endpoint<'a>],
    pub(crate) directory: Directory<'a>,
    server: &'a mut S,
    pub(crate) random: fastrand::Rng,
    /// The first is the usual one, and the last is anonymous.
    pub(crate) callers: Vec<Caller>,
    /// The callers that may do what the usual one may not.
    pub(crate) privileged: BTreeSet<CallerId>,
    pub(crate) history: History,
    pub(crate) things: Things,
    pub(crate) addresses: Addresses,
    pub(crate) made: Vec<Made>,
    pub(crate) spares: Spares,
    /// One for each endpoint.
    pub(crate) lessons: Vec<Lessons>,
    pub(crate) conformance: Conformance,
    pub(crate) found: Vec<Found>,
    pub(crate) noise: Noise,
    pub(crate) requests: u32,
    stage: &'static str,
}

/// What has been learnt about one endpoint.
#[derive(Debug, Default)]
pub(crate) struct Lessons {
    pub(crate) is_reached: bool,
    /// The request that worked best.
    pub(crate) win: Option<EntryId>,
    /// The request that came nearest to working, while none has.
    pub(crate) nearest: Option<Draft>,
    /// What stood in its way.
    pub(crate) obstacle: Option<String>,
    /// The caller that it needs, if that is not the usual one.
    pub(crate) caller: Option<CallerId>,
    /// The optional fields that its complaints have named.
    pub(crate) named_fields: BTreeSet<String>,
    /// The keys of a field that a complaint has asked for, and that the description lacks.
    pub(crate) undescribed_field: Option<[String; 2]>,
    /// The words that its complaints have quoted.
    pub(crate) quoted_words: Vec<String>,
    /// Digests of the requests that were tried.
    pub(crate) tried: HashSet<u64>,
    /// A field of free text that an update is known to keep.
    pub(crate) kept_field: Option<Vec<String>>,
    /// Whether it fails for good, because of something that has been stored.
    pub(crate) is_spoiled: bool,
    /// How often a failure of it has been replayed.
    pub(crate) replays: u32,
    last_status: Option<u16>,
    silences: u32,
}

/// What came of a draft.
#[derive(Debug, Default)]
pub(crate) struct Reply {
    /// `None` if it was not sent, or not answered.
    pub(crate) response: Option<Response>,
    /// The body with its long lists cut, or null if it is not JSON.
    pub(crate) json: Value,
    /// Its place in the history, if it was a write that worked.
    pub(crate) entry: Option<EntryId>,
}

impl Reply {
    pub(crate) fn status(&self) -> Option<u16> {
        self.response.as_ref().map(|response| response.status)
    }

    pub(crate) fn is_success(&self) -> bool {
        self.status().is_some_and(|status| Statuses::SUCCESS.contains(status))
    }

    pub(crate) fn is_refusal(&self) -> bool {
        matches!(self.status(), Some(401 | 403 | 404))
    }

    pub(crate) fn is_crash(&self) -> bool {
        self.response.as_ref().is_some_and(is_crash)
    }

    /// The body, in lower case, since servers normalise names.
    pub(crate) fn text(&self) -> String {
        let body = self.response.as_ref().map(|response| &response.body[..]).unwrap_or_default();
        String::from_utf8_lossy(body).to_lowercase()
    }
}

/// The first items of a list show all that the rest would, and judging a long one costs much memory.
fn shorten_lists(value: &mut Value) {
    const MAX_ITEMS: usize = 50;
    match value {
        Value::Array(items) => {
            items.truncate(MAX_ITEMS);
            items.iter_mut().for_each(shorten_lists);
        }
        Value::Object(members) => members.values_mut().for_each(shorten_lists),
        _ => {}
    }
}

/// A 501 is meant, and a 502 or a 504 comes from a gateway.
pub(crate) fn is_crash(response: &Response) -> bool {
    match response.status {
        Response::DROPPED => true,
        503 => response.is_failure_of_its_own,
        501 | 502 | 504 => false,
        status => status >= 500,
    }
}

impl<'a, S: Server> Explorer<'a, S> {
    fn new(
        spec: &'a Spec,
        settings: &'a Settings,
        endpoints: &'a [Endpoint<'a>],
        server: &'a mut S,
    ) -> Self {
        let mut random = fastrand::Rng::with_seed(settings.seed.into());
        let mut callers = settings.callers.clone();
        callers.sort_by_key(Caller::is_named_as_privileged);
        callers.retain(|caller| !caller.is_anonymous());
        callers.push(Caller::default());
        Self {
            spec,
            settings,
            endpoints,
            directory: Directory::new(endpoints),
            server,
            history: History::new(random.u32(..)),
            random,
            privileged: (0..callers.len())
                .filter(|id| callers[*id].is_named_as_privileged())
                .collect(),
            callers,
            things: Things::default(),
            addresses: Addresses::default(),
            made: Vec::new(),
            spares: Spares::default(),
            lessons: endpoints.iter().map(|_| Lessons::default()).collect(),
            conformance: Conformance::default(),
            found: Vec::new(),
            noise: Noise::default(),
            requests: 0,
            stage: "",
        }
    }

    async fn run(&mut self) -> Result<(), Stop> {
        self.stage = "getting each operation to work";
        self.reach().await?;
        self.stage = "reading back what was written";
        self.check_state().await?;
        self.stage = "calling as a stranger";
        self.check_access().await?;
        self.stage = "changing one thing at a time";
        self.vary().await
    }

    fn finish(mut self, stop: Option<Stop>) -> Exploration {
        let mut unreached = Vec::new();
        for (endpoint, lessons) in self.endpoints.iter().zip(&self.lessons) {
            if !lessons.is_reached {
                let closed = rails::closed(endpoint, self.settings.writes).map(|it| it.to_string());
                let why = closed.or_else(|| lessons.obstacle.clone());
                let why = why.unwrap_or_else(|| "the exploration ended before its turn".to_owned());
                unreached.push(Unreached { endpoint: endpoint.name(), why });
            }
        }
        let locked_out =
            self.lessons.iter().filter(|it| !it.is_reached && it.last_status == Some(401)).count();
        let findings = self.take_findings();
        Exploration {
            operations: self.endpoints.len(),
            unreached,
            locked_out,
            requests: self.requests,
            findings,
            noise: self.noise,
            stop,
        }
    }

    /// Sends `draft`, and looks at the reply for a crash or a breach of the description.
    pub(crate) async fn probe(
        &mut self,
        draft: &Draft,
        blame: Option<&Blame>,
    ) -> Result<Reply, Stop> {
        let sent_at = self.history.next_id();
        let reply = self.send(draft).await?;
        if let Some(entry) = reply.entry {
            self.history.entry_mut(entry).blame = blame.cloned();
        }
        if reply.is_crash() {
            self.suspect_crash(draft, &reply, blame).await?;
        } else if reply.is_success() && !blame.is_some_and(|blame| blame.is_forbidden) {
            self.check_conformance(draft, &reply, sent_at).await?;
        }
        Ok(reply)
    }

    /// Sends `draft` if the rails allow it, and records it if it is a write that works.
    pub(crate) async fn send(&mut self, draft: &Draft) -> Result<Reply, Stop> {
        let endpoint = &self.endpoints[draft.endpoint];
        if self.lessons[draft.endpoint].silences >= MAX_SILENCES || self.refusal(draft).is_some() {
            return Ok(Reply::default());
        }
        let Some(mut step) = self.step(draft.with_texts(&|text| self.history.fill_text(text)))
        else {
            return Ok(Reply::default());
        };
        step.expect.push(Expected::new(Statuses::NO_SERVER_ERROR));
        let mut response = match self.exchange(&step).await? {
            Answer::Response(response) => response,
            Answer::Unsent => return Ok(Reply::default()),
            Answer::Died => return Err(self.report_death(draft, step)),
            Answer::Silence | Answer::Throttled => {
                let lessons = &mut self.lessons[draft.endpoint];
                lessons.silences += 1;
                lessons.obstacle =
                    Some("it did not answer in time, or kept asking for a pause".to_owned());
                self.noise.unjudged += 1;
                return Ok(Reply::default());
            }
        };

        let status = response.status;
        self.lessons[draft.endpoint].last_status = Some(status);
        if (400..500).contains(&status) && response_for(endpoint.operation, status).is_none() {
            self.noise.undeclared_refusals += 1;
        }
        // A 503 that the description names is meant, as from a check of readiness.
        response.is_failure_of_its_own &=
            endpoint.operation.responses.iter().all(|it| it.status != "503");
        let mut json = response.json().unwrap_or_default();
        shorten_lists(&mut json);
        let mut reply = Reply { response: Some(response), json, entry: None };
        if reply.is_success() {
            self.lessons[draft.endpoint].is_reached = true;
            if endpoint.purpose != Purpose::Read {
                reply.entry = Some(self.history.record(draft, true));
            }
        }
        Ok(reply)
    }

    pub(crate) fn refusal(&self, draft: &Draft) -> Option<rails::Refusal> {
        rails::refusal(&self.endpoints[draft.endpoint], draft, self.settings.writes)
    }

    /// The step for `draft`, with no expectation, unless its values cannot be written as HTTP.
    pub(crate) fn step(&self, draft: Draft) -> Option<Step> {
        let endpoint = &self.endpoints[draft.endpoint];
        let caller = &self.callers[draft.caller];
        let mut arguments = draft.into_arguments();
        // An empty segment would turn the request into one for the whole collection.
        if arguments.path.iter().any(|value| value.is_null() || value == "") {
            return None;
        }
        arguments.headers.extend(caller.headers.clone());
        let mut step = Step::new(endpoint.wire.request(&arguments).ok()?, Vec::new());
        step.role.clone_from(&caller.role);
        step.token_place = endpoint.token_place.clone();
        Some(step)
    }

    /// Sends `step` within the budget, and again if the application asks for a pause. The caller has
    /// asked the rails.
    pub(crate) async fn exchange(&mut self, step: &Step) -> Result<Answer, Stop> {
        for _ in 0..MAX_PAUSES {
            if self.requests >= self.settings.requests {
                return Err(Stop::Requests);
            }
            if self.requests.is_multiple_of(100) {
                self.report_progress();
            }
            let answer = self.server.send(step).await?;
            self.requests += 1;
            if !matches!(answer, Answer::Throttled) {
                return Ok(answer);
            }
        }
        Ok(Answer::Throttled)
    }

    fn report_progress(&mut self) {
        let reached = self.lessons.iter().filter(|lessons| lessons.is_reached).count();
        self.server.progress(&format!(
            "{}: {} requests, {reached} of {} operations reached, {} found",
            self.stage,
            self.requests,
            self.endpoints.len(),
            self.found.len()
        ));
    }

    /// An index below `count`: the first at the first attempt, and later mostly a low one.
    pub(crate) fn pick(&mut self, count: usize, attempt: usize) -> usize {
        let mut index = 0;
        while attempt > 0 && self.random.usize(..attempt.min(6) + 4) >= 3 {
            index += 1;
        }
        index % count.max(1)
    }

    pub(crate) fn lessons(&self, endpoint: &Endpoint<'_>) -> &Lessons {
        &self.lessons[endpoint.id]
    }

    /// The request that has worked for `endpoint`.
    pub(crate) fn win(&self, endpoint: EndpointId) -> Option<&Draft> {
        Some(&self.history.entry(self.lessons[endpoint].win?).draft)
    }

    /// The endpoint with this method and shape of path.
    pub(crate) fn endpoint_at(&self, method: Method, shape: &str) -> Option<&'a Endpoint<'a>> {
        self.directory.at(shape).into_iter().find(|endpoint| endpoint.is(method))
    }

    /// A GET of the path of `draft`, if the API has one.
    pub(crate) fn read_of(&self, draft: &Draft) -> Option<Draft> {
        let reader = self.endpoint_at(Method::Get, &self.endpoints[draft.endpoint].shape)?;
        let mut read = Draft {
            endpoint: reader.id,
            caller: draft.caller,
            path: draft.path.clone(),
            ..Draft::default()
        };
        if let Some(win) = self.win(reader.id) {
            read.query.clone_from(&win.query);
            read.headers.clone_from(&win.headers);
        }
        Some(read)
    }
}
