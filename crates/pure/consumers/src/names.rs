//! The names that code gives to an operation or a field.

use regex::Regex;

/// The words of `text` in lower case, however they are joined.
pub(crate) fn words(text: &str) -> Vec<String> {
    let chars: Vec<_> = text.chars().collect();
    let mut spaced = String::new();
    for (at, &c) in chars.iter().enumerate() {
        let follows_lower = at > 0 && !chars[at - 1].is_uppercase();
        let ends_acronym = chars.get(at + 1).is_some_and(|next| next.is_lowercase());
        if c.is_uppercase() && (follows_lower || ends_acronym) {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase());
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(String::from).collect()
}

/// `name` as it is, and in camel, Pascal and snake case.
pub(crate) fn cases(name: &str) -> Vec<String> {
    let words = words(name);
    let Some((first, rest)) = words.split_first() else { return Vec::new() };
    let capitalised = |word: &String| {
        let mut chars = word.chars();
        chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect::<String>()
    };
    let rest: String = rest.iter().map(capitalised).collect();
    let camel = format!("{first}{rest}");
    let pascal = format!("{}{rest}", capitalised(first));
    let mut cases = vec![name.to_owned(), camel, pascal, words.join("_")];
    cases.sort();
    cases.dedup();
    cases
}

/// A pattern that matches any of `texts` literally.
pub(crate) fn any_of(texts: &[String]) -> String {
    texts.iter().map(|text| regex::escape(text)).collect::<Vec<_>>().join("|")
}

/// Matches a call to one of `names`, with the affixes that client generators add. The group
/// `definition` is set where the line defines the function instead.
pub(crate) fn client_call(names: &[String]) -> Result<Regex, regex::Error> {
    let names = any_of(names).replace(' ', r"\ ");
    Regex::new(&format!(
        r"(?x-u)
        (?<definition> \b(?:def|fn|fun|func|function|async)\ + | \bfunc\ \([a-zA-Z0-9_\ *]*\)\ )?
        \b(?:use|useLazy)?(?u:{names})
        (?:Async|Raw|Execute|Query|Mutation|Options|Suspense|WithHttpInfo|WithResponse|WithBody
          |_async|_with_http_info|\.sync|\.asyncio|_detailed)*
        (?:<[a-zA-Z0-9_,.<>\[\]\ ]*>)?\("
    ))
}

/// Matches a read of `field`: as a member, by key, with a getter, in a tag, or by destructuring.
pub(crate) fn field_read(field: &str) -> Result<Regex, regex::Error> {
    let name = field.rsplit(['.', '/']).next().unwrap_or(field).trim_end_matches("[]");
    let mut names = cases(name);
    names.push(name.to_owned());
    let name = format!("(?:{})", any_of(&names));
    let boundary = r"(?-u:\b)";
    let ways = [
        // `a.name`, `a->name` and `a.getName`.
        format!(r"(?:\.|->|\.get){name}{boundary}"),
        // `a["name"]`, `a[:name]`, `get("name")` and `json:"name"`.
        format!(r#"(?:[\[(]|json:)\s*["':]{name}{boundary}"#),
        // `{ name } = a`, `({ name }) =>` and `{ name } of list`.
        format!(r"\{{[^{{}}]*{boundary}{name}{boundary}[^{{}}]*\}}\s*(?:=[^=>]|\)\s*=>|of\s)"),
    ];
    Regex::new(&ways.join("|"))
}
