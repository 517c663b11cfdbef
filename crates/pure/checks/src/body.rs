//! The body of a request, as JSON, as a form or as plain text.

use percent_encoding::utf8_percent_encode;
use serde_json::{Map, Value, json};
use url::form_urlencoded;

use crate::media_type::{is_json, without_parameters};
use crate::path::UNSAFE_IN_URL;
use crate::request::items;
use crate::{InvalidRequest, Saved, scalar_text};

const FORM: &str = "application/x-www-form-urlencoded";
const MULTIPART: &str = "multipart/form-data";

/// The value of a field of a multipart form that is sent as a file.
pub fn upload(file_name: &str, content: &str) -> Value {
    json!({"filename": file_name, "content": content})
}

/// A body that is ready to be sent, and the `Content-Type` header to send with it.
pub(crate) struct Body {
    pub(crate) text: String,
    pub(crate) content_type: String,
}

impl Body {
    pub(crate) fn encode(value: &Value, content_type: &str) -> Result<Self, InvalidRequest> {
        let media_type = without_parameters(content_type);
        let text = match value {
            Value::String(text) => text.clone(),
            Value::Object(members) if media_type == FORM => encode_form(form_fields(members)),
            Value::Object(members) if media_type == MULTIPART => {
                return Ok(Self::multipart(&form_fields(members)));
            }
            _ if is_json(&media_type) || media_type == "text/plain" => value.to_string(),
            _ => return Err(InvalidRequest::Body(content_type.to_owned())),
        };
        Ok(Self { text, content_type: content_type.to_owned() })
    }

    fn multipart(fields: &[Field]) -> Self {
        let mut boundary = "qarail-part".to_owned();
        while fields.iter().any(|field| field.value.contains(&boundary)) {
            boundary = boundary.repeat(2);
        }
        let mut text = String::new();
        for Field { name, value, file_name } in fields {
            let name = utf8_percent_encode(name, UNSAFE_IN_URL);
            text += &format!("--{boundary}\r\n");
            text += &format!("Content-Disposition: form-data; name=\"{name}\"");
            if let Some(file_name) = file_name {
                let file_name = utf8_percent_encode(file_name, UNSAFE_IN_URL);
                text += &format!("; filename=\"{file_name}\"\r\n");
                text += "Content-Type: application/octet-stream";
            }
            text += &format!("\r\n\r\n{value}\r\n");
        }
        text += &format!("--{boundary}--\r\n");
        Self { text, content_type: format!("{MULTIPART}; boundary={boundary}") }
    }
}

/// Replaces each `{{name}}` in an encoded `body`, and escapes the values as its type needs.
pub(crate) fn fill(body: &str, content_type: &str, saved: &Saved) -> String {
    if is_json(content_type)
        && body.contains("{{")
        && let Ok(mut value) = serde_json::from_str(body)
    {
        saved.fill_json(&mut value);
        return value.to_string();
    }
    if without_parameters(content_type) == FORM {
        let fields = form_urlencoded::parse(body.as_bytes()).map(|(name, value)| Field {
            name: name.into_owned(),
            value: saved.fill_text(&value),
            file_name: None,
        });
        return encode_form(fields);
    }
    saved.fill_text(body)
}

struct Field {
    name: String,
    value: String,
    file_name: Option<String>,
}

/// One field for each member, or for each item of a list. Anything nested is written as JSON.
fn form_fields(members: &Map<String, Value>) -> Vec<Field> {
    let mut fields = Vec::new();
    for (name, member) in members {
        for item in items(member) {
            let (value, file_name) = match (item["content"].as_str(), item["filename"].as_str()) {
                (Some(content), Some(file_name)) => {
                    (content.to_owned(), Some(file_name.to_owned()))
                }
                _ => (scalar_text(name, item).unwrap_or_else(|_| item.to_string()), None),
            };
            fields.push(Field { name: name.clone(), value, file_name });
        }
    }
    fields
}

fn encode_form(fields: impl IntoIterator<Item = Field>) -> String {
    let mut form = form_urlencoded::Serializer::new(String::new());
    for field in fields {
        form.append_pair(&field.name, &field.value);
    }
    form.finish()
}
