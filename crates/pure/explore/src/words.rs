//! What the names in an API usually mean.

/// Words for a person, who is known to the API as a user.
const PERSON: &[&str] = &[
    "account",
    "actor",
    "assignee",
    "author",
    "collaborator",
    "creator",
    "follower",
    "following",
    "login",
    "member",
    "owner",
    "reviewer",
    "user",
    "username",
];

/// Words for which another is more usual.
const SYNONYMS: &[(&str, &str)] = &[
    ("base", "branch"),
    ("commitish", "branch"),
    ("head", "branch"),
    ("organisation", "org"),
    ("organization", "org"),
    ("ref", "branch"),
    ("repository", "repo"),
    ("sha", "commit"),
];

/// Fields by which an object is known, the likeliest first.
pub(crate) const KEYS: &[&str] = &[
    "id", "uuid", "number", "name", "login", "username", "slug", "key", "sha", "path", "code",
    "title",
];

/// Fields that hold whatever their writer likes.
const FREE_TEXT: &[&str] = &[
    "bio",
    "body",
    "caption",
    "comment",
    "content",
    "description",
    "location",
    "message",
    "name",
    "note",
    "reason",
    "subject",
    "summary",
    "text",
    "title",
];

/// Fields that hold one of a few words, even where the description does not list them.
const CATEGORY: &[&str] = &[
    "category",
    "event",
    "format",
    "kind",
    "language",
    "level",
    "method",
    "mode",
    "permission",
    "role",
    "state",
    "status",
    "style",
    "type",
    "unit",
    "visibility",
];

const ADDRESS: &[&str] = &[
    "addr", "callback", "endpoint", "homepage", "href", "ip", "link", "redirect", "origin",
    "proxy", "uri", "url", "webhook", "website",
];

/// Flags that, when they are set, keep an object from being used, or send something out.
const HINDERING: &[&str] = &[
    "archived",
    "block",
    "blocked",
    "closed",
    "delete",
    "deleted",
    "disable",
    "disabled",
    "draft",
    "force",
    "hidden",
    "locked",
    "must",
    "notify",
    "only",
    "prerelease",
    "restricted",
    "send",
    "suspended",
];

/// The words of a name, in lower case and in the singular: `reviewerIds` is `reviewer` and `id`.
pub(crate) fn split(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut is_after_lower = false;
    for character in name.chars() {
        if character.is_uppercase() && is_after_lower {
            spaced.push(' ');
        }
        is_after_lower = character.is_lowercase();
        spaced.extend(character.to_lowercase());
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(singular).collect()
}

/// A name as one word, so that `order_id` and `orderIds` are the same.
pub(crate) fn joined(name: &str) -> String {
    split(name).concat()
}

fn singular(word: &str) -> String {
    if let Some(start) = word.strip_suffix("ies") {
        return format!("{start}y");
    }
    let cut = if ["ches", "shes", "sses", "xes", "tuses"].iter().any(|end| word.ends_with(end)) {
        2
    } else {
        usize::from(word.ends_with('s') && !word.ends_with("ss") && !word.ends_with("us"))
    };
    word[..word.len() - cut].to_owned()
}

pub(crate) fn is_plural(name: &str) -> bool {
    let last = name.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or(name).to_lowercase();
    singular(&last) != last
}

/// The kinds of object that `name` may stand for: `order` for `order_id`, `user` for `assignees`.
pub(crate) fn nouns(name: &str) -> Vec<String> {
    let mut words = split(name);
    if words.len() > 1 && words.last().is_some_and(|last| is_key_word(last)) {
        words.pop();
    }
    let Some(last) = words.last() else { return Vec::new() };
    let mut nouns = vec![words.concat(), last.clone()];
    // Some names run two words together, as `filepath` does.
    for key in ["name", "path", "id"] {
        nouns.extend(last.strip_suffix(key).filter(|start| start.len() > 2).map(str::to_owned));
    }
    if PERSON.contains(&last.as_str()) {
        nouns.push("user".to_owned());
    }
    let synonym = SYNONYMS.iter().find(|(word, _)| word == last);
    nouns.extend(synonym.map(|(_, usual)| (*usual).to_owned()));
    nouns.retain(|noun| noun == "commit" || noun == "key" || !is_key_word(noun));
    nouns.sort();
    nouns.dedup();
    nouns
}

fn is_key_word(word: &str) -> bool {
    ["id", "uuid", "name", "slug", "number", "index", "path"].contains(&word)
}

pub(crate) fn has_any(name: &str, list: &[&str]) -> bool {
    split(name).iter().any(|word| list.contains(&word.as_str()))
}

pub(crate) fn ends_in(name: &str, list: &[&str]) -> bool {
    split(name).last().is_some_and(|word| list.contains(&word.as_str()))
}

pub(crate) fn is_free_text(name: &str) -> bool {
    ends_in(name, FREE_TEXT) && (!is_plural(name) || ends_in(name, &["note"]))
}

pub(crate) fn is_category(name: &str) -> bool {
    ends_in(name, CATEGORY)
}

pub(crate) fn is_address(name: &str) -> bool {
    has_any(name, ADDRESS) || ends_in(name, &["host", "hostname", "server", "domain"])
}

pub(crate) fn grants_rights(name: &str) -> bool {
    ends_in(name, &["admin", "administrator", "root", "staff", "superadmin", "superuser"])
}

pub(crate) fn is_id(name: &str) -> bool {
    ends_in(name, &["id", "pk"])
}

pub(crate) fn is_hindering(name: &str) -> bool {
    has_any(name, HINDERING)
}

/// Whether a change to this field may change the address of its object.
pub(crate) fn is_identifying(name: &str) -> bool {
    ends_in(name, KEYS) && !ends_in(name, &["title"])
}

/// Whether a parameter chooses the fields of the reply, which then rightly lacks others.
pub(crate) fn picks_fields(name: &str) -> bool {
    has_any(name, &["field", "select", "omit", "exclude", "projection", "column"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stands_for_the_same_nouns_however_it_is_spelt() {
        for name in ["order_id", "orderId", "OrderIDs", "order-ids", "orders"] {
            assert_eq!(nouns(name), ["order"], "{name}");
        }
        assert_eq!(nouns("statuses"), ["status"]);
        assert_eq!(nouns("assignees"), ["assignee", "user"]);
        assert!(nouns("id").is_empty());
    }
}
