//! Telling the headers and query parameters that carry a credential.

use crate::TokenPlace;

/// How their names end, in lower case and without `-` or `_`.
const NAME_ENDINGS: [&str; 9] = [
    "authorization",
    "cookie",
    "apikey",
    "secret",
    "password",
    "accesstoken",
    "authtoken",
    "apitoken",
    "sessiontoken",
];

/// Whether a header or a query parameter of this name commonly carries a credential.
pub fn names_credential(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['-', '_'], "");
    name == "token" || name == "xtoken" || NAME_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// Whether the header or query parameter `name` holds a credential, and not just a placeholder.
pub(crate) fn is_credential(name: &str, value: &str, token_place: &TokenPlace) -> bool {
    let may_hold_one = names_credential(name) || name.eq_ignore_ascii_case(token_place.name());
    may_hold_one && !is_placeholder(value)
}

/// Whether `value` is `{{name}}`, perhaps after a scheme or a cookie's name.
fn is_placeholder(value: &str) -> bool {
    let rest = value.split_once([' ', '=']).map_or(value, |(_, rest)| rest);
    let name = rest.strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}"));
    name.is_some_and(|name| name.chars().all(|c| c.is_alphanumeric() || c == '_'))
}
