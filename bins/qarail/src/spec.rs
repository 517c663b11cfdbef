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

// Each list holds names as `normalize` gives them, the likeliest first.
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

/// Reads the document at this address. It is a tool so that it has the limits that agents have, and
/// what loads here also loads for them.
///
/// Call it in an unrecorded context: no agent is calling, and a denial must not make the state folder.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Inspect(pub(crate) String);

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Inspected {
    pub(crate) operations: usize,
    pub(crate) warnings: Vec<String>,
    pub(crate) login: Option<Login>,
    pub(crate) has_protected_operations: bool,
    /// The paths that can be asked for with no argument.
    pub(crate) plain_reads: Vec<String>,
}

/// The operation that exchanges a name and a password for a token or a cookie.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Login {
    pub(crate) path: String,
    pub(crate) is_form: bool,
    is_password_flow: bool,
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
        Ok(Inspected {
            operations: spec.operations().len(),
            warnings: spec.warnings().to_vec(),
            login: likeliest_login(&spec),
            has_protected_operations: spec.operations().iter().any(Operation::is_protected),
            plain_reads: spec.operations().iter().filter_map(plain_read).collect(),
        })
    }
}

impl fmt::Display for Inspected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} operation{}", self.operations, if self.operations == 1 { "" } else { "s" })
    }
}

fn plain_read(operation: &Operation) -> Option<String> {
    let is_plain = operation.method == "GET" && operation.placeholders().next().is_none();
    Some(format!("{}{}", operation.prefixes.first().filter(|_| is_plain)?, operation.path))
}

/// The endpoint of an OAuth 2 password flow, or else the login with the likeliest name, and among
/// equals the shortest path.
fn likeliest_login(spec: &Spec) -> Option<Login> {
    let mut candidates = Vec::new();
    for operation in spec.operations() {
        if operation.method != "POST" || operation.placeholders().next().is_some() {
            continue;
        }
        let Some(login) = read_login(spec, operation) else { continue };
        let rank = rank_by_name(operation);
        if login.is_password_flow || rank.is_some() {
            candidates.push(((!login.is_password_flow, rank.unwrap_or(LOGINS.len())), login));
        }
    }
    let (_, login) =
        candidates.into_iter().min_by_key(|(rank, login)| (*rank, login.path.len()))?;
    Some(login)
}

/// The place in [`LOGINS`] of the operation's id or of the end of its path. The name has to decide,
/// because signing up takes the same fields as logging in.
fn rank_by_name(operation: &Operation) -> Option<usize> {
    let last_segment = operation.path.split('/').rfind(|segment| !segment.is_empty());
    let last_segment = normalize(last_segment.unwrap_or_default());
    let id = normalize(operation.id.as_deref().unwrap_or_default());
    LOGINS.iter().position(|name| *name == last_segment || *name == id)
}

/// `operation` as a login, if its body takes a user's name and a password.
fn read_login(spec: &Spec, operation: &Operation) -> Option<Login> {
    let bodies = &operation.body.as_ref()?.content;
    let json = bodies.iter().find(|body| is_json(&body.media_type));
    let form = bodies.iter().find(|body| body.media_type == "application/x-www-form-urlencoded");
    let schema = spec.json_schema(json.or(form)?.schema, Direction::Request);
    let request = Shape::of(&schema);
    Some(Login {
        path: format!("{}{}", operation.prefixes.first()?, operation.path),
        is_form: json.is_none(),
        is_password_flow: find_field(&request, &["granttype"]).is_some(),
        username_field: find_field(&request, &USERS)?.to_owned(),
        password_field: find_field(&request, &PASSWORDS)?.to_owned(),
        token_path: token_path_in_responses(spec, operation),
    })
}

fn token_path_in_responses(spec: &Spec, operation: &Operation) -> Option<String> {
    const MAX_DEPTH: usize = 2;
    let successes = operation.responses.iter().filter(|response| response.status.starts_with('2'));
    for body in successes.flat_map(|response| &response.content) {
        let schema = spec.json_schema(body.schema, Direction::Response);
        if let Some(path) = token_path(&Shape::of(&schema), MAX_DEPTH) {
            return Some(path);
        }
    }
    None
}

/// The dotted path of the token, at most `depth` objects down.
fn token_path(shape: &Shape<'_>, depth: usize) -> Option<String> {
    if let Some(name) = find_field(shape, &TOKENS) {
        return Some(name.to_owned());
    }
    if depth == 0 {
        return None;
    }
    for (name, property) in shape.properties() {
        if let Some(rest) = token_path(&property, depth - 1) {
            return Some(format!("{name}.{rest}"));
        }
    }
    None
}

/// The name of the property that comes first in `wanted`, and is not itself an object.
fn find_field<'a>(shape: &Shape<'a>, wanted: &[&str]) -> Option<&'a str> {
    let properties = shape.properties();
    for wanted_name in wanted {
        for (name, property) in &properties {
            if normalize(name) == *wanted_name && property.properties().is_empty() {
                return Some(name);
            }
        }
    }
    None
}

/// Makes `sign_in`, `sign-in` and `signIn` the same name.
fn normalize(name: &str) -> String {
    name.replace(['_', '-'], "").to_lowercase()
}
