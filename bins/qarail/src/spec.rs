//! What `init` and `doctor` learn from an OpenAPI document.

use std::fmt;

use qarail_checks::is_json;
use qarail_context::{Call, Effect, Tool, ToolError};
use qarail_contract::Spec;
use qarail_contract::evidence::Shape;
use qarail_contract::model::{Direction, Operation};
use qarail_contract_tools::load_confined;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

// Each list holds names as `bare` gives them, the likeliest first.
const LOGINS: [&str; 12] = [
    "login",
    "signin",
    "logon",
    "authenticate",
    "accesstoken",
    "token",
    "tokens",
    "session",
    "sessions",
    "jwt",
    "auth",
    "authentication",
];
const USERS: [&str; 7] =
    ["email", "username", "login", "user", "identifier", "emailaddress", "usernameoremail"];
const PASSWORDS: [&str; 4] = ["password", "passwd", "pass", "pwd"];
const TOKENS: [&str; 7] = ["accesstoken", "token", "jwt", "authtoken", "access", "idtoken", "key"];

/// Reads a document within the bounds that agents have, so that what loads here loads for them.
///
/// Call it in an unrecorded context: no agent is calling, and a denial must not make the state folder.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Inspect(pub(crate) String);

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Inspected {
    pub(crate) operations: usize,
    pub(crate) warnings: Vec<String>,
    pub(crate) login: Option<Login>,
}

/// The operation that exchanges a name and a password for a token or a cookie.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Login {
    pub(crate) path: String,
    pub(crate) is_form: bool,
    pub(crate) username_field: String,
    pub(crate) password_field: String,
    pub(crate) token_path: Option<String>,
}

impl Tool for Inspect {
    const NAME: &str = "inspect";
    const EFFECT: Effect = Effect::Reads;
    type Output = Inspected;

    async fn run(self, call: &Call) -> Result<Inspected, ToolError> {
        let spec = load_confined(call, &self.0).await?;
        let named = spec.operations().iter().filter_map(|it| Some((rank(it)?, it)));
        let logins = named.filter_map(|(rank, operation)| Some((rank, login(&spec, operation)?)));
        Ok(Inspected {
            operations: spec.operations().len(),
            warnings: spec.warnings().to_vec(),
            login: logins.min_by_key(|(rank, it)| (*rank, it.path.len())).map(|(_, login)| login),
        })
    }
}

impl fmt::Display for Inspected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} operation{}", self.operations, if self.operations == 1 { "" } else { "s" })
    }
}

/// How like a login its name is. Signing up takes the same fields, so those cannot decide.
fn rank(operation: &Operation) -> Option<usize> {
    if operation.method != "POST" || operation.placeholders().next().is_some() {
        return None;
    }
    let last = operation.path.split('/').rfind(|segment| !segment.is_empty());
    let names = [last, operation.id.as_deref()].into_iter().flatten().map(bare);
    names.filter_map(|name| LOGINS.iter().position(|word| *word == name)).min()
}

fn login(spec: &Spec, operation: &Operation) -> Option<Login> {
    let bodies = &operation.body.as_ref()?.content;
    let form = || bodies.iter().find(|it| it.media_type == "application/x-www-form-urlencoded");
    let body = bodies.iter().find(|it| is_json(&it.media_type)).or_else(form)?;
    let request = spec.json_schema(body.schema, Direction::Request);
    let request = Shape::of(&request);

    let successes = operation.responses.iter().filter(|it| it.status.starts_with('2'));
    let mut replies = successes.flat_map(|response| &response.content);
    Some(Login {
        path: format!("{}{}", operation.prefixes.first()?, operation.path),
        is_form: !is_json(&body.media_type),
        username_field: field(&request, &USERS)?.to_owned(),
        password_field: field(&request, &PASSWORDS)?.to_owned(),
        token_path: replies.find_map(|reply| {
            token_path(&Shape::of(&spec.json_schema(reply.schema, Direction::Response)), 2)
        }),
    })
}

/// The dotted path of the token, at most `depth` objects down.
fn token_path(shape: &Shape<'_>, depth: usize) -> Option<String> {
    field(shape, &TOKENS).map(str::to_owned).or_else(|| {
        let below = depth.checked_sub(1)?;
        let mut properties = shape.properties().into_iter();
        properties.find_map(|(name, inner)| Some(format!("{name}.{}", token_path(&inner, below)?)))
    })
}

/// The property that is the first of `words`, and is no object.
fn field<'a>(shape: &Shape<'a>, words: &[&str]) -> Option<&'a str> {
    let properties = shape.properties();
    let named = |word| {
        properties.iter().find(|(name, it)| bare(name) == word && it.properties().is_empty())
    };
    words.iter().copied().find_map(named).map(|(name, _)| *name)
}

/// `sign_in`, `sign-in` and `signIn` are one name.
fn bare(name: &str) -> String {
    name.replace(['_', '-'], "").to_lowercase()
}
