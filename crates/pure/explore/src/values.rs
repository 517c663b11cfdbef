//! Making the values of a query, of headers and of a body.

use std::collections::HashSet;

use qarail_checks::{FRESH, is_json};
use qarail_contract::outline::{Form, Member, Outline};
use serde_json::{Map, Value};

use crate::draft::{Draft, Owner, Part, PathValue};
use crate::endpoint::{Endpoint, Purpose};
use crate::explorer::Explorer;
use crate::things::Need;
use crate::{Server, words};

/// An id that fits in 32 bits, and that hardly any table has got to.
const UNUSED_ID: u32 = 2_147_400_000;
const MAX_MIN_ITEMS: usize = 100;
/// A list of lists could otherwise multiply its least sizes without bound.
const MAX_VALUES: usize = 2_000;

/// A grey picture of 2 by 2 pixels, as a PNG in base64.
const PICTURE: &str = "iVBORw0KGgoAAAANSUhEUgAAAAIAAAACCAAAAABX3VL4AAAADklEQVR4nGNoaGBoaAAABgYCASzBUNcAAAAASUVORK5CYII=";

/// Which optional fields a request gets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fullness {
    /// None, unless a complaint has named them.
    Least,
    /// Those for free text, so that the object can be recognised.
    Described,
    /// Those, and the flags that switch something on or make it private.
    Enabled,
    /// Those flags alone.
    OnlyEnabled,
    /// Those for free text, and those that refer to another object, but not to a person.
    Linked,
    /// Some, by chance.
    Random,
}

/// The request that values are being made for.
pub(crate) struct Making<'a> {
    endpoint: &'a Endpoint<'a>,
    path: &'a [PathValue],
    fullness: Fullness,
    attempt: usize,
    /// The references that it has so far.
    used: Vec<Value>,
    values_made: usize,
}

impl<'a> Making<'a> {
    pub(crate) fn new(
        endpoint: &'a Endpoint<'a>,
        path: &'a [PathValue],
        fullness: Fullness,
        attempt: usize,
    ) -> Self {
        Self { endpoint, path, fullness, attempt, used: Vec::new(), values_made: 0 }
    }
}

impl<S: Server> Explorer<'_, S> {
    /// Gives `draft`, which has its path, all its other values.
    pub(crate) fn complete(&mut self, draft: &mut Draft, fullness: Fullness, attempt: usize) {
        let endpoint = &self.endpoints[draft.endpoint];
        let path = draft.path.clone();
        let mut making = Making::new(endpoint, &path, fullness, attempt);
        draft.body = endpoint.body.as_ref().map(|outline| self.value(&mut making, "", outline, 0));
        // A string would be sent as it is, so one that is the JSON value needs its quotes.
        if let Some(text @ Value::String(_)) = &mut draft.body
            && is_json(endpoint.wire.media_type())
        {
            *text = text.to_string().into();
        }
        if let Some(keys) = self.lessons(endpoint).undescribed_field.clone() {
            draft.set(Part::Body, &keys, Some(self.history.new_name().into()));
        }
        if fullness != Fullness::Random || endpoint.purpose != Purpose::Read {
            making.fullness = Fullness::Least;
        }
        draft.query = self.members(&mut making, &endpoint.query, 1);
        making.fullness = Fullness::Least;
        draft.headers = self.members(&mut making, &endpoint.headers, 1);
    }

    fn members(
        &mut self,
        making: &mut Making<'_>,
        members: &[Member],
        depth: usize,
    ) -> Map<String, Value> {
        let mut values = Map::new();
        for member in members {
            if member.is_required || self.is_wanted(making, member, depth) {
                values.insert(
                    member.name.clone(),
                    self.value(making, &member.name, &member.outline, depth),
                );
            }
        }
        values
    }

    fn is_wanted(&mut self, making: &Making<'_>, member: &Member, depth: usize) -> bool {
        let Member { name, outline, .. } = member;
        if self.settings.values.contains_key(name) {
            return true;
        }
        if words::grants_rights(name) {
            return false;
        }
        if item_of(outline).format == "binary" {
            return true;
        }
        if making.endpoint.purpose == Purpose::Read && words::picks_fields(name) {
            return false;
        }
        if self.lessons(making.endpoint).named_fields.contains(name) {
            return making.fullness != Fullness::Random || self.random.usize(..4) > 0;
        }
        let is_described = is_free_text(name, outline)
            || (depth == 1 && making.endpoint.wrapper().is_some_and(|it| it.name == *name));
        match making.fullness {
            Fullness::Least => false,
            Fullness::Described => is_described,
            Fullness::Enabled => is_described || is_enabling(name, outline),
            Fullness::OnlyEnabled => is_enabling(name, outline),
            Fullness::Linked => {
                let is_in_path =
                    making.endpoint.placeholders.iter().any(|it| it.member.name == *name);
                let is_person = !is_in_path && words::nouns(name).iter().any(|noun| noun == "user");
                is_described
                    || (!is_person && !self.references(making, name, item_of(outline)).is_empty())
            }
            Fullness::Random => {
                depth < 3 && !words::is_hindering(name) && self.random.usize(..5) < 2
            }
        }
    }

    /// A value that `outline` allows, and that is likely to be accepted in the field `name`.
    pub(crate) fn value(
        &mut self,
        making: &mut Making<'_>,
        name: &str,
        outline: &Outline,
        depth: usize,
    ) -> Value {
        making.values_made += 1;
        if let Some(given) = self.settings.values.get(name) {
            return given.clone();
        }
        match &outline.form {
            _ if making.values_made > MAX_VALUES => Value::Null,
            Form::Object(members) => self.members(making, members, depth + 1).into(),
            Form::Any if name.is_empty() => Map::new().into(),
            Form::List { items, min_items } => {
                let count = (*min_items).clamp(1, MAX_MIN_ITEMS);
                (0..count).map(|_| self.value(making, name, items, depth + 1)).collect()
            }
            _ if !outline.listed.is_empty() => {
                let mut listed = safe_choices(making.endpoint, outline);
                let private = listed.iter().position(|value| value == "private");
                listed
                    .swap_remove(private.unwrap_or_else(|| self.pick(listed.len(), making.attempt)))
            }
            Form::Boolean if words::grants_rights(name) => false.into(),
            Form::Boolean if making.fullness == Fullness::Random => self.random.bool().into(),
            Form::Boolean => (matches!(making.fullness, Fullness::Enabled | Fullness::OnlyEnabled)
                && is_enabling(name, outline))
            .into(),
            _ => match self.known_value(making, name, outline) {
                Some(value) => value,
                // A low number would be the id of something that is there.
                None if words::is_id(name) && !making.endpoint.only_reads() => {
                    self.missing_value(outline).value
                }
                None => self.new_value(name, outline),
            },
        }
    }

    /// A value from an earlier reply, a complaint or an example, where one is likelier than a new one.
    fn known_value(
        &mut self,
        making: &mut Making<'_>,
        name: &str,
        outline: &Outline,
    ) -> Option<Value> {
        if is_address(name, outline) {
            return None;
        }
        if words::ends_in(name, &["key"]) && making.attempt % 2 == 1 {
            // The header of an Ed25519 public key for SSH, and 32 bytes that are new.
            let new = self.history.new_name();
            let key = format!("ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAA{new}{new}{new}").into();
            return Some(key).filter(|key| outline.allows(&self.history.fill_value(key)));
        }
        let references = self.references(making, name, outline);
        let is_retry = making.attempt > 0;
        let tries_new_value = is_retry && self.random.usize(..6) == 0;
        if !references.is_empty() && !tries_new_value {
            let value = references[self.pick(references.len(), making.attempt)].clone();
            making.used.push(value.clone());
            return Some(value);
        }

        let mut suggestions = self.suggestions(making.endpoint, name, outline);
        let is_category = words::is_category(name);
        if suggestions.is_empty() || !(is_category || (is_retry && self.random.bool())) {
            return None;
        }
        Some(suggestions.swap_remove(self.pick(suggestions.len(), making.attempt)))
    }

    /// Words that the description, replies and complaints have offered for the field `name`.
    pub(crate) fn suggestions(
        &self,
        endpoint: &Endpoint<'_>,
        name: &str,
        outline: &Outline,
    ) -> Vec<Value> {
        let mut values = Vec::new();
        // An example of a name or an id may be that of something real, which a write must not touch.
        if !words::is_identifying(name) || endpoint.purpose == Purpose::Read {
            values.extend(endpoint.examples.get(name).cloned());
            values.extend(
                self.lessons(endpoint).quoted_words.iter().map(|word| word.as_str().into()),
            );
        }
        if words::is_category(name) {
            let neighbours = self.directory.at(&endpoint.shape).into_iter();
            let members = neighbours.flat_map(|other| other.query.iter().chain(other.fields()));
            for member in members.filter(|member| member.name == name) {
                values.extend(member.outline.listed.clone());
            }
            values.extend(self.things.values_seen(name, &endpoint.nouns));
        } else if endpoint.fields().len() == 1 && !words::is_identifying(name) {
            // A body of one field may want one of the words that the API lists under this noun.
            values.extend(self.things.values_seen("name", &endpoint.nouns));
        }
        let mut allowed = Vec::new();
        let mut seen = HashSet::new();
        for value in values {
            if outline.allows(&value)
                && !value.as_str().is_some_and(words::grants_rights)
                && !value.to_string().contains("://")
                && seen.insert(value.clone())
            {
                allowed.push(value);
            }
        }
        allowed
    }

    /// The known objects that the field `name` may refer to, the likeliest first.
    fn references(&self, making: &Making<'_>, name: &str, outline: &Outline) -> Vec<Value> {
        let endpoint = making.endpoint;
        if !matches!(outline.form, Form::Text | Form::Integer | Form::Any)
            || !outline.listed.is_empty()
        {
            return Vec::new();
        }
        let mut nouns = Vec::new();
        let mut other_than = None;
        let repeated =
            endpoint.placeholders.iter().zip(making.path).find(|(it, _)| it.member.name == name);
        match repeated {
            // It names a parent again, as `owner` does.
            Some((_, value)) if !words::is_identifying(name) && name != "index" => {
                return vec![value.value.clone()];
            }
            // It names another object of the kind that the path has, as a link does.
            Some((placeholder, value))
                if endpoint.purpose != Purpose::Update && !endpoint.names_one() =>
            {
                nouns.clone_from(&placeholder.nouns);
                other_than = Some(&value.value);
            }
            // It picks objects for an action on their collection.
            _ if words::joined(name) == "id"
                && endpoint.purpose != Purpose::Create
                && !endpoint.names_one() =>
            {
                let collection =
                    endpoint.shape.rsplit('/').find(|segment| words::is_plural(segment));
                nouns = collection.map(words::nouns).unwrap_or_default();
            }
            // It says which version of the object is meant.
            _ if name == "sha" => nouns.clone_from(&endpoint.nouns),
            _ if wants_new_value(endpoint, name, outline, making.attempt) => return Vec::new(),
            _ => {}
        }

        let need = Need { name, outline, nouns: &nouns, path: making.path, relatives: &[] };
        let is_person = words::nouns(name).iter().any(|noun| noun == "user");
        let may_be_foreign =
            matches!(endpoint.purpose, Purpose::Read | Purpose::Create) && !is_person;
        let mut candidates = self.things.candidates(&need);
        candidates.retain(|candidate| {
            let fits = outline.allows(&self.history.fill_value(&candidate.value));
            fits && (may_be_foreign || candidate.owner != Owner::Others)
                && Some(&candidate.value) != other_than
        });
        if name == "sha"
            && let Some(last) = making.path.last()
        {
            candidates
                .sort_by_key(|candidate| !self.things.has_value(candidate.thing, &last.value));
        }
        let mut references: Vec<_> = candidates.into_iter().take(8).map(|it| it.value).collect();
        references.sort_by_key(|value| making.used.contains(value));
        references
    }

    /// A plain value that nothing has yet.
    pub(crate) fn new_value(&mut self, name: &str, outline: &Outline) -> Value {
        let sample = outline.sample.clone();
        let choices: Vec<Value> = match outline.form {
            Form::Integer | Form::Number => vec![1.into()],
            Form::Text | Form::Any => {
                self.new_texts(name, outline).into_iter().map(Value::from).collect()
            }
            _ => Vec::new(),
        };
        let allowed =
            choices.into_iter().find(|choice| outline.allows(&self.history.fill_value(choice)));
        match allowed {
            Some(value) => value,
            None if is_address(name, outline) => self.settings.address.as_str().into(),
            None => sample.unwrap_or_default(),
        }
    }

    /// Texts for the field `name`, of which the first that its schema allows is used.
    fn new_texts(&mut self, name: &str, outline: &Outline) -> Vec<String> {
        let new = self.history.new_name();
        let number = self.history.new_number();
        let format = outline.format.as_str();
        if is_address(name, outline) {
            let is_host = format.contains("hostname")
                || format.starts_with("ip")
                || words::has_any(name, &["host", "hostname", "ip", "domain"]);
            return vec![if is_host {
                self.settings.host.clone()
            } else {
                self.settings.address.clone()
            }];
        }
        let letters: String = (0..12).map(|_| self.random.lowercase()).collect();
        let usual = match format {
            "uuid" => format!("00{FRESH}-0000-4000-8000-{number:012}"),
            "date-time" => "2030-01-02T03:04:05Z".to_owned(),
            "date" => "2030-01-02".to_owned(),
            _ if format.contains("email") || words::ends_in(name, &["email"]) => {
                format!("{new}@example.com")
            }
            _ if words::has_any(name, &["password", "passphrase"]) => format!("Qa-{letters}-1"),
            _ if words::ends_in(name, &["color", "colour"]) => "#00aabb".to_owned(),
            _ if words::ends_in(name, &["date", "deadline"]) => "2030-01-02T03:04:05Z".to_owned(),
            "" | "byte" if words::ends_in(name, &["avatar", "image", "picture"]) => {
                PICTURE.to_owned()
            }
            _ => new.clone(),
        };

        // What is left is for a schema with a pattern or a narrow length.
        let sample = outline.sample.as_ref().and_then(Value::as_str).unwrap_or_default();
        let digits: String = (0..12).map(|_| self.random.digit(10)).collect();
        let mut texts =
            vec![usual, new.clone(), format!("{sample}{new}"), format!("{new}{sample}")];
        for plain in [letters.clone(), letters.to_uppercase(), digits] {
            texts.extend((1..=plain.len()).rev().map(|length| plain[..length].to_owned()));
        }
        texts
    }

    /// A value of the right form that names nothing.
    pub(crate) fn missing_value(&mut self, outline: &Outline) -> PathValue {
        let value = match outline.form {
            Form::Integer | Form::Number => (UNUSED_ID + self.history.new_number() % 1000).into(),
            _ => self.new_value("", outline),
        };
        // A schema may leave so few values, such as two letters or a date, that this one is in use.
        let is_random = |text: &str| {
            text.contains(FRESH)
                || (text.len() >= 10
                    && text.chars().all(char::is_alphanumeric)
                    && Some(&value) != outline.sample.as_ref())
        };
        let is_sure = value.is_number() || value.as_str().is_some_and(is_random);
        PathValue { value, owner: if is_sure { Owner::Explorer } else { Owner::Others } }
    }
}

/// Whether the field `name` is more likely to say something new than to refer to an object.
fn wants_new_value(endpoint: &Endpoint<'_>, name: &str, outline: &Outline, attempt: usize) -> bool {
    let nouns = words::nouns(name);
    if endpoint.purpose == Purpose::Read {
        return false;
    }
    let names_itself =
        words::is_identifying(name) && nouns.iter().any(|noun| endpoint.nouns.contains(noun));
    match name {
        // This names what is made as often as it names a member.
        "username" | "login" => attempt.is_multiple_of(2),
        _ if words::has_any(name, &["old", "parent", "source"])
            || words::ends_in(name, &["owner"]) =>
        {
            false
        }
        _ => names_itself || words::has_any(name, &["new", "email"]) || is_free_text(name, outline),
    }
}

/// The values that `outline` lists. A user that the explorer leaves behind is no administrator, if
/// there is a choice.
pub(crate) fn safe_choices(endpoint: &Endpoint<'_>, outline: &Outline) -> Vec<Value> {
    let is_about_user = endpoint.nouns.iter().any(|noun| noun == "user");
    let mut choices = outline.listed.clone();
    choices.retain(|value| !(is_about_user && value.as_str().is_some_and(words::grants_rights)));
    if choices.is_empty() { outline.listed.clone() } else { choices }
}

/// `outline`, or that of its items if it is a list.
pub(crate) fn item_of(outline: &Outline) -> &Outline {
    if let Form::List { items, .. } = &outline.form { items } else { outline }
}

pub(crate) fn is_address(name: &str, outline: &Outline) -> bool {
    let format = outline.format.as_str();
    let has_format = ["uri", "url", "iri", "ipv", "hostname", "idn-hostname"]
        .iter()
        .any(|start| format.starts_with(start));
    matches!(outline.form, Form::Text | Form::Any) && (has_format || words::is_address(name))
}

pub(crate) fn is_free_text(name: &str, outline: &Outline) -> bool {
    let is_text = matches!(outline.form, Form::Text | Form::Any)
        && outline.listed.is_empty()
        && outline.format.is_empty();
    let refers = words::split(name).len() > 1
        && words::nouns(name).iter().any(|it| it == "user" || it == "branch");
    is_text && words::is_free_text(name) && !refers && !is_address(name, outline)
}

fn is_enabling(name: &str, outline: &Outline) -> bool {
    let would_open = words::has_any(name, &["public", "shared"]) || words::grants_rights(name);
    match outline.form {
        Form::Boolean => !words::is_hindering(name) && !would_open,
        _ => outline.listed.iter().any(|value| value == "private"),
    }
}
