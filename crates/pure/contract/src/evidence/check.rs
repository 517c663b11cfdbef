//! Turns an operation into a check that can be run without the document.

use qarail_checks::{
    ANONYMOUS, Check, Content, Expected, Header, Method, Statuses, Step, TokenPlace, is_json,
};
use serde_json::{Map, Value};

use super::EvidenceError;
use super::locate::title;
use super::request::Draft;
use super::shape::Shape;
use crate::model::{Operation, Place, Response, Scheme, Spec};

/// What a caller says about a check. What is left out comes from the document.
#[derive(Debug, Clone, Default)]
pub struct Inputs {
    /// Values for the path's placeholders.
    pub path_params: Map<String, Value>,
    /// Values to try for the placeholders that have none. A 404 is then not held against the API.
    pub guessed_path_params: Map<String, Value>,
    /// Query parameters. A required one that is missing gets its example, or a value from its
    /// schema.
    pub query: Map<String, Value>,
    /// Request headers. A required one that is missing is filled in as for `query`.
    pub headers: Map<String, Value>,
    /// The request's body, in place of the document's example or a value from its schema.
    pub body: Option<Value>,
    /// The role to call as, or [`ANONYMOUS`].
    pub role: Option<String>,
    /// The role for a protected operation when `role` is not given.
    pub default_role: Option<String>,
    /// Whether `role` was named for many operations at once, and so may have no right to this one.
    pub is_role_for_many: bool,
    /// Where a token goes, whatever the document says.
    pub token_place: Option<TokenPlace>,
    /// Whether credentials among `headers` and `query` are left out, so that a role is used.
    pub withholds_credentials: bool,
    /// The one status that will do; by default any success that is declared.
    pub expected_status: Option<u16>,
    /// The path of the target's address, which may hold the server's prefix already.
    pub base_path: String,
}

/// The check of `operation`: one call, and if the operation is protected, the same call again
/// without credentials.
pub fn check(spec: &Spec, operation: &Operation, inputs: &Inputs) -> Result<Check, EvidenceError> {
    let expect = expectations(spec, operation, inputs.expected_status)?;
    let Draft { mut request, mut inconclusive } = Draft::new(spec, operation, inputs)?;
    let mut media_types = expect
        .iter()
        .flat_map(|expected| &expected.content)
        .map(|content| content.media_type.as_str());
    if let Some(json) =
        media_types.find(|media_type| is_json(media_type) && !media_type.contains('*'))
        && !request.headers().contains_key("accept")
    {
        request.set_header("accept", &json.into())?;
    }
    const THROTTLED: &str = "the application is limiting the rate of calls";
    inconclusive.insert(429, THROTTLED.into());

    let token_place = inputs.token_place.clone().unwrap_or_else(|| token_place(operation));
    let mut bare = request.clone();
    bare.withhold_credentials(&token_place);
    if inputs.withholds_credentials {
        request.clone_from(&bare);
    }
    let has_own_credential = request != bare;
    let mut anonymous = Step::new(bare, [401, 403].map(Statuses::only).map(Expected::new).into());

    let is_anonymous = match &inputs.role {
        Some(role) => role.eq_ignore_ascii_case(ANONYMOUS),
        None => inputs.expected_status == Some(401) && !has_own_credential,
    };
    if is_anonymous {
        let must_be_refused = operation.is_protected() && inputs.expected_status.is_none();
        if !must_be_refused {
            anonymous.request = request;
            anonymous.expect = expect;
        }
        anonymous.inconclusive = inconclusive;
        return Ok(Check::new(title(operation), vec![anonymous]));
    }

    let mut step = Step::new(request, expect);
    step.role.clone_from(&inputs.role);
    if step.role.is_none() && operation.is_protected() && !has_own_credential {
        step.role = Some(inputs.default_role.clone().unwrap_or_else(|| "default".into()));
        inconclusive.insert(403, "no `role` was given, so one was picked".into());
    } else if step.role.is_some() && inputs.is_role_for_many {
        inconclusive.insert(403, "the role may have no right to this operation".into());
    }
    if operation.is_protected() {
        inconclusive.insert(401, "the credentials were not accepted".into());
    }
    step.inconclusive = inconclusive;
    step.token_place = token_place;
    let mut steps = vec![step];
    if operation.is_protected() {
        // Guessed values excuse nothing here, because the first call has shown that they work.
        anonymous.inconclusive.insert(429, THROTTLED.into());
        steps.push(anonymous);
    }
    Ok(Check::new(title(operation), steps))
}

/// The properties that a response must have.
#[derive(Debug, Default)]
pub struct RequiredFields {
    /// Those of the body itself.
    pub of_body: Vec<String>,
    /// Those of each item, if the body is a collection.
    pub of_items: Vec<String>,
}

/// What the first schema of `expected` requires.
pub fn required_fields(expected: &Expected) -> RequiredFields {
    let Some(content) = expected.content.iter().find(|content| content.schema.is_object()) else {
        return RequiredFields::default();
    };
    let shape = Shape::of(&content.schema);
    let list = content.collection.as_deref().map(|pointer| pointer.trim_start_matches('/'));
    let items = list.and_then(|name| shape.collection(name));
    RequiredFields {
        of_body: shape.required(),
        of_items: items.map(|(_, items)| items.required()).unwrap_or_default(),
    }
}

fn expectations(
    spec: &Spec,
    operation: &Operation,
    wanted: Option<u16>,
) -> Result<Vec<Expected>, EvidenceError> {
    let mut declared: Vec<_> = operation
        .responses
        .iter()
        .filter_map(|response| Some((statuses(&response.status)?, response)))
        .collect();
    // A code goes before its range, and a range before `default`.
    declared.sort_by_key(|(statuses, _)| (statuses.max - statuses.min, statuses.min));
    let of_class = |class: u16| {
        let within: Vec<_> = declared
            .iter()
            .copied()
            .filter(|(statuses, _)| statuses.min / 100 == class && statuses.max / 100 == class)
            .collect();
        if within.is_empty() { None } else { Some(within) }
    };
    let covering = |asked: Statuses| {
        let found = declared.iter().find(|(statuses, _)| statuses.contains(asked.min));
        found.map(|(_, response)| vec![(asked, *response)])
    };
    let chosen = match wanted {
        Some(status) => covering(Statuses::only(status)),
        None if declared.is_empty() => return Ok(vec![Expected::new(Statuses::SUCCESS)]),
        None => of_class(2).or_else(|| of_class(3)).or_else(|| covering(Statuses::SUCCESS)),
    };
    let chosen = chosen.ok_or_else(|| EvidenceError::Undeclared {
        endpoint: title(operation),
        status: wanted.map_or_else(|| "of success".to_owned(), |status| format!("`{status}`")),
        declared: operation.responses.iter().map(|response| response.status.clone()).collect(),
    })?;
    let expect =
        chosen.into_iter().map(|(status, response)| expected(spec, operation, status, response));
    Ok(expect.collect())
}

/// The response that `operation` declares for `status`: by its code, its range, or as the default.
pub fn response_for(operation: &Operation, status: u16) -> Option<&Response> {
    let declared = operation.responses.iter().filter_map(|it| Some((statuses(&it.status)?, it)));
    let covering = declared.filter(|(statuses, _)| statuses.contains(status));
    let (_, response) = covering.min_by_key(|(statuses, _)| statuses.max - statuses.min)?;
    Some(response)
}

fn statuses(status: &str) -> Option<Statuses> {
    if let Some(class) = status.strip_suffix("XX") {
        let min = u16::from(class.parse::<u8>().ok()?) * 100;
        Some(Statuses { min, max: min + 99 })
    } else if status == "default" {
        Some(Statuses { min: 100, max: 599 })
    } else {
        status.parse().ok().map(Statuses::only)
    }
}

/// What `response`, which is one of those of `operation`, asks of a reply that has `status`.
pub fn expected(
    spec: &Spec,
    operation: &Operation,
    status: Statuses,
    response: &Response,
) -> Expected {
    let exported = |schema| spec.reply_schema(schema);
    let mut expected = Expected::new(status);
    for header in &response.headers {
        expected.headers.push(Header::new(&header.name, header.required, exported(header.schema)));
    }

    let method = operation.method.parse().ok();
    if method == Some(Method::Head) || [204, 304].map(Statuses::only).contains(&status) {
        return expected;
    }
    let resource = operation.path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let may_list = method == Some(Method::Get) && !resource.contains('{') && status.min < 300;
    for declared in &response.content {
        let schema = exported(declared.schema);
        // Only a string may be a download, for which JSON is no safe guess.
        let is_any_type = declared.is_assumed && schema["type"] == "string";
        let mut content =
            Content::new(if is_any_type { "*/*" } else { &declared.media_type }, schema);
        content.collection = if may_list {
            Shape::of(&content.schema).collection(resource).map(|(pointer, _)| pointer)
        } else {
            None
        };
        expected.content.push(content);
    }
    expected
}

/// Where the operation wants a token. One that takes a bearer token among others gets that.
pub fn token_place(operation: &Operation) -> TokenPlace {
    let places = operation.security.iter().flatten().map(|credential| match &credential.scheme {
        Scheme::ApiKey(Place::Query, name) => TokenPlace::Query { name: name.clone() },
        Scheme::ApiKey(Place::Cookie, name) => TokenPlace::Cookie { name: name.clone() },
        // Swagger has no bearer scheme, so its documents call that header a key.
        Scheme::ApiKey(_, name) if name != "authorization" => TokenPlace::header(name),
        Scheme::Http(name) if name == "basic" => TokenPlace::header("Authorization: Basic"),
        _ => TokenPlace::default(),
    });
    places.min_by_key(|place| *place != TokenPlace::default()).unwrap_or_default()
}
