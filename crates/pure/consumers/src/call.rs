//! What the code around a URL does with it.

use crate::names::words;

const METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];

/// The call that a URL is an argument of.
pub(crate) struct Call<'a> {
    /// The expression before the opening bracket, such as `await api.get`.
    callee: &'a str,
    /// The arguments before the URL, and those after it.
    before: &'a str,
    after: &'a str,
}

impl<'a> Call<'a> {
    /// The innermost call that is open at the end of `before` and goes on in `after`.
    pub(crate) fn around(before: &'a str, after: &'a str) -> Option<Self> {
        let open = unmatched(before.bytes().enumerate().rev(), b'(', b')')?;
        let close = unmatched(after.bytes().enumerate(), b')', b'(').unwrap_or(after.len());
        let callee = before[..open].rsplit(['\n', '(', '=', ';']).next()?.trim();
        // A function's body lies between: the URL is not an argument of this call.
        let earlier =
            Some(&before[open + 1..]).filter(|it| !it.contains("=>") && !it.contains(';'))?;
        let call = Self { callee, before: earlier, after: &after[..close] };
        // The URL is what a formatting call returns, so the call around that one takes it.
        let formats = matches!(call.name(), "Sprintf" | "sprintf" | "format" | "Format" | "URL");
        let outer = || Self::around(&before[..open], after.get(close + 1..)?);
        formats.then(outer).flatten().or(Some(call))
    }

    /// The HTTP method, where the call says which.
    pub(crate) fn method(&self) -> Option<&'static str> {
        let name = words(self.name());
        let stated = stated_method(self.before).or_else(|| stated_method(self.after));
        let named = || name.iter().find_map(|word| method_named(word));
        // These send a GET unless they are told otherwise, which may happen out of sight.
        let is_plain =
            self.after.contains('{') || !self.after.contains(|c: char| c.is_alphabetic());
        let says_more = ["method", "..."].iter().any(|it| self.after.contains(it));
        let reads = matches!(self.name(), "fetch" | "urlopen" | "useFetch" | "useSWR");
        stated.or_else(named).or((reads && is_plain && !says_more).then_some("GET"))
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
fn unmatched(mut bytes: impl Iterator<Item = (usize, u8)>, wanted: u8, other: u8) -> Option<usize> {
    let mut depth = 0;
    let found = bytes.find(|(_, byte)| {
        depth += i32::from(*byte == other) - i32::from(*byte == wanted);
        depth < 0
    });
    found.map(|(at, _)| at)
}

/// A method among arguments: `"POST"`, `method: "post"` or `http.MethodPost`.
fn stated_method(arguments: &str) -> Option<&'static str> {
    let words = words(arguments);
    let labelled = words.windows(2).filter(|pair| pair[0] == "method");
    let mut tokens = arguments.split(|c: char| !c.is_alphanumeric() && c != '_');
    (labelled.filter_map(|pair| method_named(&pair[1])).next())
        .or_else(|| tokens.find_map(|token| METHODS.into_iter().find(|method| *method == token)))
}

fn method_named(word: &str) -> Option<&'static str> {
    METHODS.into_iter().find(|method| method.eq_ignore_ascii_case(word))
}
