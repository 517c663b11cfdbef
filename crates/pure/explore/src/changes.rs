//! The ways in which one thing in a request that worked is changed.

use qarail_checks::is_json;
use qarail_contract::outline::{Form, Member, Outline};
use serde_json::{Value, json};

use crate::blame::{Blame, Oddity};
use crate::draft::{Draft, Owner, Part, PathValue};
use crate::endpoint::{Endpoint, Purpose};
use crate::explorer::Explorer;
use crate::values::{Fullness, Making, is_address, is_free_text, item_of, safe_choices};
use crate::{Server, words};

const MAX_LISTED: usize = 6;
/// Longer than most columns, and than a file's name may be.
const LONG: usize = 300;

#[derive(Debug)]
pub(crate) struct Change {
    pub(crate) blame: Blame,
    pub(crate) edit: Edit,
}

#[derive(Debug)]
pub(crate) enum Edit {
    /// With no keys it is the whole body, and with no value that is left out.
    Set {
        part: Part,
        keys: Vec<String>,
        value: Option<Value>,
    },
    Path {
        index: usize,
        value: PathValue,
    },
    /// The same request, a second time.
    Repeat,
}

impl Change {
    pub(crate) fn apply(&self, base: &Draft) -> Draft {
        let mut draft = base.clone();
        match &self.edit {
            Edit::Set { part, keys, value } => draft.set(*part, keys, value.clone()),
            Edit::Path { index, value } => {
                draft.path[*index] = value.clone();
                draft.after.clear();
            }
            Edit::Repeat => {}
        }
        // A string would be sent as it is, and so is the way to send no bytes under a content type.
        if self.blame.oddity == Oddity::NoBoundary {
            draft.body = draft.body.map(|_| "".into());
        }
        draft
    }

    fn new(field: &str, oddity: Oddity, edit: Edit) -> Self {
        Self { blame: Blame { field: field.to_owned(), oddity, is_forbidden: false }, edit }
    }
}

impl<S: Server> Explorer<'_, S> {
    /// The changes to `base` that belong to `pass`.
    pub(crate) fn changes(&mut self, base: &Draft, pass: usize) -> Vec<Change> {
        let endpoint = &self.endpoints[base.endpoint];
        let mut changes = self.path_changes(base);
        changes.extend(whole_changes(endpoint));
        for (part, members) in [
            (Part::Query, &endpoint.query[..]),
            (Part::Header, &endpoint.headers),
            (Part::Body, endpoint.fields()),
        ] {
            for member in members {
                changes.extend(self.member_changes(base, part, &[], member));
                if part == Part::Body {
                    for inner in item_of(&member.outline).members() {
                        changes.extend(self.member_changes(base, part, &[member], inner));
                    }
                }
            }
        }
        changes.retain(|change| {
            let is_header = matches!(change.edit, Edit::Set { part: Part::Header, .. });
            pass == if is_header && change.blame.oddity == Oddity::Valid {
                0
            } else {
                change.blame.oddity.pass()
            }
        });
        changes
    }

    /// A missing child of a real parent, and a child under a missing parent.
    pub(crate) fn path_changes(&mut self, base: &Draft) -> Vec<Change> {
        let placeholders = &self.endpoints[base.endpoint].placeholders;
        let mut changes = Vec::new();
        let is_named = |index: &usize| {
            let Member { name, outline, .. } = &placeholders[*index].member;
            !placeholders[*index].is_part_of_next
                && outline.listed.is_empty()
                && !is_address(name, outline)
        };
        for (nth, index) in (0..placeholders.len()).rev().filter(is_named).take(2).enumerate() {
            let Member { name, outline, .. } = &placeholders[index].member;
            let missing = self.missing_value(outline);
            let mut values = vec![(Oddity::Missing, missing.value.clone())];
            match missing.value.as_str() {
                _ if nth > 0 || missing.owner != Owner::Explorer => {}
                Some(text) => values.extend([
                    (Oddity::Long, format!("{text}{}", "x".repeat(LONG)).into()),
                    (Oddity::NulCharacter, format!("{text}\0").into()),
                    (Oddity::Punctuated, format!("{text} '(%").into()),
                ]),
                None => values.extend([
                    (Oddity::Overflowing, json!(u64::MAX)),
                    (Oddity::WrongType, self.history.new_name().into()),
                ]),
            }
            for (oddity, value) in values {
                changes.push(Change::new(
                    name,
                    oddity,
                    Edit::Path { index, value: PathValue { value, owner: missing.owner } },
                ));
            }
        }
        changes
    }

    fn member_changes(
        &mut self,
        base: &Draft,
        part: Part,
        parents: &[&Member],
        member: &Member,
    ) -> Vec<Change> {
        let endpoint = &self.endpoints[base.endpoint];
        let Member { name, outline, .. } = member;
        let mut values = self.odd_values(base, part, member);
        // A nested field cannot be set alone, unless its parent is there or requires nothing else.
        if let [parent] = parents {
            let is_there = base.body.as_ref().is_some_and(|body| body.get(&parent.name).is_some());
            let needs_more = item_of(&parent.outline)
                .members()
                .iter()
                .any(|it| it.is_required && it.name != *name);
            if !is_there && (needs_more || matches!(parent.outline.form, Form::List { .. })) {
                return Vec::new();
            }
        }
        if part == Part::Body {
            values.push((Oddity::Null, Value::Null));
        }
        // An id that the explorer has not made may be anyone's.
        let refers = words::ends_in(name, &["id", "index", "number"]);
        if endpoint.purpose != Purpose::Read && refers {
            values.retain(|(_, value)| {
                !value.as_u64().is_some_and(|number| (1..1 << 30).contains(&number))
            });
        }

        let keys: Vec<_> =
            parents.iter().map(|parent| parent.name.clone()).chain([name.clone()]).collect();
        let field = keys.join(".");
        let mut changes = Vec::new();
        for (oddity, value) in values {
            let is_forbidden = outline.forbids(&self.history.fill_value(&value));
            let mut change = Change::new(
                &field,
                oddity,
                Edit::Set { part, keys: keys.clone(), value: Some(value) },
            );
            change.blame.is_forbidden = is_forbidden;
            changes.push(change);
        }
        if member.is_required {
            changes.push(Change::new(
                &field,
                Oddity::LeftOut,
                Edit::Set { part, keys, value: None },
            ));
        }
        changes
    }

    fn odd_values(&mut self, base: &Draft, part: Part, member: &Member) -> Vec<(Oddity, Value)> {
        let endpoint = &self.endpoints[base.endpoint];
        let Member { name, outline, .. } = member;
        let wrong_type = if part == Part::Body { json!({}) } else { "x".into() };
        let mut making = Making::new(endpoint, &base.path, Fullness::Least, 0);
        let valid = self.value(&mut making, name, outline, 1);

        if is_address(name, item_of(outline)) {
            // Any other text might be taken for a host, and be called.
            return vec![
                (Oddity::Valid, valid),
                (Oddity::Empty, "".into()),
                (Oddity::WrongType, json!({})),
            ];
        }
        let mut values: Vec<_> =
            outline.beyond.iter().map(|value| (Oddity::BeyondLimit, value.clone())).collect();
        values.extend(outline.edges.iter().map(|value| (Oddity::Valid, value.clone())));
        if !outline.listed.is_empty() {
            values.extend(
                safe_choices(endpoint, outline)
                    .into_iter()
                    .take(MAX_LISTED)
                    .map(|value| (Oddity::Valid, value)),
            );
            values.push((Oddity::BeyondLimit, self.missing_value(&Outline::text()).value));
            return values;
        }
        match &outline.form {
            Form::Boolean if words::grants_rights(name) => {}
            Form::Boolean => {
                let current = base.body.as_ref().map(|body| &body[name]).or(base.query.get(name));
                values.push((Oddity::Valid, (current != Some(&Value::Bool(true))).into()));
            }
            Form::Integer | Form::Number => {
                values.extend([
                    (Oddity::Negative, json!(-1)),
                    (Oddity::Largest, json!(i64::MAX)),
                    (Oddity::Zero, json!(0)),
                    (Oddity::Overflowing, json!(1_u64 << 63)),
                    (Oddity::WrongType, wrong_type),
                ]);
                if !words::has_any(name, &["limit", "page", "size", "offset", "skip", "count"]) {
                    values.extend([
                        (Oddity::Unknown, self.missing_value(outline).value),
                        (Oddity::Valid, valid),
                    ]);
                }
            }
            Form::List { items, .. } => {
                values.extend([(Oddity::Empty, json!([])), (Oddity::WrongType, wrong_type)]);
                if part == Part::Body {
                    values.push((Oddity::NullItem, json!([null])));
                }
                if !matches!(items.form, Form::Object(_)) {
                    values.push((Oddity::Unknown, json!([self.missing_value(items).value])));
                }
                if let Some(first) = valid.get(0) {
                    values.push((Oddity::Valid, json!([first, first])));
                }
            }
            Form::Object(_) => {
                values.extend([(Oddity::Empty, json!({})), (Oddity::WrongType, json!([]))])
            }
            Form::Text | Form::Any => {
                values.extend(self.odd_texts(part, member, valid));
                if part == Part::Body {
                    values.push((Oddity::WrongType, wrong_type));
                }
            }
        }
        values
    }

    fn odd_texts(&mut self, part: Part, member: &Member, valid: Value) -> Vec<(Oddity, Value)> {
        let Member { name, outline, .. } = member;
        let mut values = vec![(Oddity::Empty, "".into())];
        if outline.format.starts_with("date") {
            let length = if outline.format == "date" { 10 } else { 20 };
            values.extend(
                ["0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"]
                    .map(|date| (Oddity::FarDate, date[..length].into())),
            );
            return values;
        }
        let unknown = self.new_value(name, outline);
        if part == Part::Header {
            // Conditional headers want a tag in quotes, which no description says.
            let mut samples: Vec<_> =
                outline.sample.iter().map(|sample| (Oddity::Valid, sample.clone())).collect();
            samples.extend([(Oddity::Valid, "\"1\"".into()), (Oddity::Unknown, unknown)]);
            samples.retain(|(_, value)| outline.allows(&self.history.fill_value(value)));
            values.extend(samples);
            return values;
        }
        let is_free = is_free_text(name, outline);
        if !is_free || part == Part::Query {
            values.push((Oddity::Unknown, unknown));
        }
        if !self.is_unmade(&valid) {
            values.push((Oddity::Valid, valid));
        }
        if words::is_identifying(name) && part == Part::Body {
            values.push((Oddity::Spaced, format!("{} x", self.history.new_name()).into()));
        }
        values.extend([
            (Oddity::Long, format!("{}{}", self.history.new_name(), "x".repeat(LONG)).into()),
            (Oddity::NulCharacter, format!("{}\0", self.history.new_name()).into()),
            (Oddity::Punctuated, format!("{} '\"(%\\\u{1f600}", self.history.new_name()).into()),
        ]);
        values
    }
}

/// The changes that concern no single field.
fn whole_changes(endpoint: &Endpoint<'_>) -> Vec<Change> {
    let mut changes = Vec::new();
    if endpoint.purpose == Purpose::Read {
        return changes;
    }
    let content_type = Edit::Set {
        part: Part::Header,
        keys: vec!["content-type".to_owned()],
        value: Some("multipart/form-data".into()),
    };
    changes.push(Change::new("", Oddity::Repeated, Edit::Repeat));
    changes.push(Change::new("", Oddity::NoBoundary, content_type));
    if endpoint.body.is_some() {
        let body = |value| Edit::Set { part: Part::Body, keys: Vec::new(), value };
        changes.push(Change::new("", Oddity::NoBody, body(None)));
        if is_json(endpoint.wire.media_type()) {
            for text in ["{", "[]", "null"] {
                changes.push(Change::new("", Oddity::Malformed, body(Some(text.into()))));
            }
        }
    }
    changes
}
