//! Learning from what a refused request was told.

use qarail_checks::Response;
use qarail_contract::outline::Member;
use serde_json::Value;

use crate::draft::{Draft, texts_in};
use crate::explorer::{Explorer, Reply};
use crate::values::item_of;
use crate::{Server, words};

const MAX_COMPLAINT_CHARACTERS: usize = 160;

impl<S: Server> Explorer<'_, S> {
    pub(crate) fn learn_from_complaint(&mut self, draft: &Draft, reply: &Reply) {
        let Some(status) = reply.status() else { return };
        let endpoint = &self.endpoints[draft.endpoint];
        let texts = texts_in(&reply.json);
        let complaint = texts
            .iter()
            .filter(|text| !text.contains("://"))
            .copied()
            .collect::<Vec<_>>()
            .join(" ");
        let lessons = &mut self.lessons[endpoint.id];

        // A complaint about the values says more than one about the path.
        let is_about_path = matches!(status, 401 | 403 | 404 | 405);
        if lessons.nearest.is_none() || !is_about_path {
            // A text is shown whole or not at all, since half a credential would slip past redaction.
            let is_short =
                |text: &&str| text.chars().count() <= MAX_COMPLAINT_CHARACTERS && !text.is_empty();
            let longest = texts
                .iter()
                .copied()
                .filter(is_short)
                .filter(|it| !it.contains("://"))
                .max_by_key(|it| it.len());
            let said = Some(complaint.as_str()).filter(is_short).or(longest);
            let said = said.map(|text| format!(": {text}")).unwrap_or_default();
            lessons.obstacle = Some(match status {
                Response::DROPPED => "it closed the connection with no answer".to_owned(),
                _ => format!("it answered {status}{said}"),
            });
            lessons.nearest = Some(draft.clone());
        }
        if is_about_path {
            return;
        }
        let keys = keys_in(&reply.json).join(" ");
        let words = words::split(&format!("{complaint} {keys}"));
        let members = endpoint.fields().iter().chain(&endpoint.query);
        for Member { name, .. } in
            members.flat_map(|it| item_of(&it.outline).members().iter().chain([it]))
        {
            let own = words::split(name);
            if !own.is_empty() && words.windows(own.len()).any(|window| window == own) {
                lessons.named_fields.insert(name.clone());
            }
        }
        // A description may leave out a field that the server asks for by its path, as in `data.id`.
        for (parent, name) in complaint.split_whitespace().filter_map(|word| word.split_once('.')) {
            let is_open = |it: &Member| {
                it.name == parent && it.outline.members().iter().all(|it| it.name != name)
            };
            if endpoint.fields().iter().any(is_open)
                && name.chars().all(|c| c.is_ascii_alphabetic())
                && !name.is_empty()
            {
                lessons.undescribed_field = Some([parent.to_owned(), name.to_owned()]);
            }
        }
        for quoted in complaint.split(['\'', '"', '`']).skip(1).step_by(2) {
            let is_word =
                quoted.len() < 30 && quoted.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
            let is_new = !lessons.named_fields.contains(quoted)
                && !lessons.quoted_words.iter().any(|it| it == quoted);
            if is_word && is_new && !quoted.is_empty() && lessons.quoted_words.len() < 20 {
                lessons.quoted_words.push(quoted.to_owned());
            }
        }
    }
}

/// The keys in a complaint that have a list of messages, as those of a form's fields do.
fn keys_in(json: &Value) -> Vec<&str> {
    let mut keys = Vec::new();
    for (key, member) in json.as_object().into_iter().flatten() {
        if member.is_array() {
            keys.push(key.as_str());
        }
        keys.extend(keys_in(member));
    }
    keys
}
