//! What the code around a URL does with it.

use crate::names::words;

const METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];

/// The call that a URL is an argument of.
pub(crate) struct Call<'a> {
    /// The expression before the opening bracket, such as `await api.get`.
    callee: &'a str,
    /// The arguments before the URL.
    before: &'a str,
    /// The arguments after the URL.
    after: &'a str,
}

impl<'a> Call<'a> {
    /// The innermost call that is open at the end of `before` and goes on in `after`.
    pub(crate) fn around(before: &'a str, after: &'a str) -> Option<Self> {
        let open = unmatched(before.bytes().enumerate().rev(), b'(', b')')?;
        let close = unmatched(after.bytes().enumerate(), b')', b'(').unwrap_or(after.len());
        let callee = before[..open].rsplit(['\n', '(', '=', ';']).next()?.trim();
        let earlier = &before[open + 1..];
        if earlier.contains("=>") || earlier.contains(';') {
            // The URL is inside the body of a callback, and is not itself an argument of this call.
            return None;
        }
        let call = Self { callee, before: earlier, after: &after[..close] };
        // The URL is what a formatting call returns, so the call around that one takes it.
        let formats = matches!(call.name(), "Sprintf" | "sprintf" | "format" | "Format" | "URL");
        if formats
            && let Some(rest) = after.get(close + 1..)
            && let Some(outer) = Self::around(&before[..open], rest)
        {
            return Some(outer);
        }
        Some(call)
    }

    /// The HTTP method, where the call says which.
    pub(crate) fn method(&self) -> Option<&'static str> {
        if let Some(method) = stated_method(self.before).or_else(|| stated_method(self.after)) {
            return Some(method);
        }
        if let Some(method) = words(self.name()).iter().find_map(|word| method_named(word)) {
            return Some(method);
        }
        // These send a GET unless their options say otherwise. So the method is known only if there
        // are no options, or they are written out here and cannot set one.
        let defaults_to_get = matches!(self.name(), "fetch" | "urlopen" | "useFetch" | "useSWR");
        let are_options_visible =
            self.after.contains('{') || !self.after.contains(|c: char| c.is_alphabetic());
        let may_set_method = self.after.contains("method") || self.after.contains("...");
        if defaults_to_get && are_options_visible && !may_set_method { Some("GET") } else { None }
    }

    /// Whether it declares a server's route, rather than calling one.
    pub(crate) fn is_route(&self) -> bool {
        let receiver = self.callee.rsplit(['.', ' ']).nth(1).unwrap_or_default();
        (self.callee.starts_with('@') && self.callee.contains('.'))
            || self.callee.starts_with("Route::")
            || (matches!(receiver, "app" | "router") && self.after.starts_with(','))
            || matches!(self.name(), "route" | "HandleFunc" | "Handle" | "add_api_route")
            || matches!(self.name(), "APIRouter" | "include_router" | "Blueprint" | "MapGroup")
    }

    /// The function's own name, without its receiver or its type arguments.
    fn name(&self) -> &'a str {
        let callee = self.callee.split('<').next().unwrap_or_default().trim_end_matches('!');
        callee.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
    }
}

/// The place of the first `wanted` bracket that no `other` one before it pairs with.
fn unmatched(bytes: impl Iterator<Item = (usize, u8)>, wanted: u8, other: u8) -> Option<usize> {
    let mut depth = 0;
    for (at, byte) in bytes {
        if byte == other {
            depth += 1;
        } else if byte == wanted {
            if depth == 0 {
                return Some(at);
            }
            depth -= 1;
        }
    }
    None
}

/// A method among arguments: `"POST"`, `method: "post"` or `http.MethodPost`.
fn stated_method(arguments: &str) -> Option<&'static str> {
    for pair in words(arguments).windows(2) {
        if pair[0] == "method"
            && let Some(method) = method_named(&pair[1])
        {
            return Some(method);
        }
    }
    // Without the label, only upper case counts, since `get` and `post` are common words.
    let mut tokens = arguments.split(|c: char| !c.is_alphanumeric() && c != '_');
    tokens.find_map(|token| METHODS.into_iter().find(|method| *method == token))
}

fn method_named(word: &str) -> Option<&'static str> {
    METHODS.into_iter().find(|method| method.eq_ignore_ascii_case(word))
}
