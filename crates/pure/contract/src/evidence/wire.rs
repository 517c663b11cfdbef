//! How the arguments of an operation are written into a request.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use qarail_checks::{InvalidRequest, Request, is_json, scalar_text, upload};
use serde_json::{Map, Value};

use super::Shape;
use crate::model::{Content, Direction, Operation, Place, Spec, Style};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The values of one call.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Arguments {
    /// One for each placeholder of the path, in order.
    pub path: Vec<Value>,
    /// The query's parameters, by name.
    pub query: Map<String, Value>,
    /// The headers, by name.
    pub headers: Map<String, Value>,
    /// The body. A string is sent as it is.
    pub body: Option<Value>,
}

/// Writes the requests of one operation, each value in the style that the document gives it.
#[derive(Debug)]
pub struct Wire<'a> {
    operation: &'a Operation,
    /// What the operation's server puts before its path, unless the target's address has it.
    prefix: &'a str,
    form: Option<&'a Content>,
    /// The fields of a multipart body that are files.
    files: Vec<String>,
}

impl<'a> Wire<'a> {
    /// `base_path` is the path of the target's address.
    pub fn new(spec: &Spec, operation: &'a Operation, base_path: &str) -> Self {
        let base = base_path.trim_end_matches('/');
        let is_mounted = operation.prefixes.iter().any(|prefix| base.ends_with(prefix.as_str()));
        let prefix = match operation.prefixes.first() {
            Some(prefix) if !is_mounted => prefix.strip_prefix(base).unwrap_or(prefix),
            _ => "",
        };

        let forms = operation.body.iter().flat_map(|body| &body.content);
        let form = forms
            .min_by_key(|form| (!is_json(&form.media_type), !form.media_type.contains("form")));
        let mut files = Vec::new();
        if let Some(form) = form
            && form.media_type.starts_with("multipart/")
        {
            let schema = spec.json_schema(form.schema, Direction::Request);
            for (name, shape) in Shape::of(&schema).properties() {
                if shape.is_file() {
                    files.push(name.to_owned());
                }
            }
        }
        Self { operation, prefix, form, files }
    }

    /// The form of the body that is sent, which is JSON wherever that is allowed.
    pub fn form(&self) -> Option<&'a Content> {
        self.form
    }

    /// The media type that a body is sent as.
    pub fn media_type(&self) -> &'a str {
        match self.form {
            Some(form) if !form.media_type.contains('*') => &form.media_type,
            _ => "application/json",
        }
    }

    /// The request that has these `arguments`. A `{{name}}` in them is left for a check to fill.
    pub fn request(&self, arguments: &Arguments) -> Result<Request, InvalidRequest> {
        let mut request =
            Request::new(self.operation.method.parse()?, &self.path(&arguments.path)?)?;
        for (name, value) in &arguments.query {
            for (name, value) in pairs(name, value, self.style(Place::Query, name))? {
                request.add_query(&name, &value)?;
            }
        }
        for (name, value) in &arguments.headers {
            match (value, self.style(Place::Header, name)) {
                (Value::Object(_), Some(Style::Named { explode, .. })) => {
                    request.set_header(name, &pieces(name, value, *explode)?.into())?;
                }
                (Value::Object(_) | Value::Array(_), Some(Style::Media(_))) => {
                    request.set_header(name, &value.to_string().into())?;
                }
                _ => request.set_header(name, value)?,
            }
        }
        match (&arguments.body, self.form) {
            (Some(Value::Object(fields)), Some(form)) if form.media_type.contains("form") => {
                request.set_body(&self.form_fields(form, fields)?.into(), self.media_type())?;
            }
            (Some(body), _) => request.set_body(body, self.media_type())?,
            (None, _) => {}
        }
        Ok(request)
    }

    fn style(&self, place: Place, name: &str) -> Option<&'a Style> {
        let mut parameters = self.operation.parameters.iter();
        let found = parameters.find(|it| it.place == place && it.name.eq_ignore_ascii_case(name));
        found.map(|parameter| &parameter.style)
    }

    fn path(&self, values: &[Value]) -> Result<String, InvalidRequest> {
        // Some documents tell operations apart by a fragment, which is never sent.
        let mut rest = self.operation.template().split('#').next().unwrap_or_default();
        let mut path = self.prefix.to_owned();
        for (name, value) in self.operation.placeholders().zip(values) {
            let Some((before, after)) = rest.split_once(&format!("{{{name}}}")) else { continue };
            path += before;
            path += &path_text(name, value, self.style(Place::Path, name))?;
            rest = after;
        }
        Ok(path + rest)
    }

    fn form_fields(
        &self,
        form: &Content,
        given: &Map<String, Value>,
    ) -> Result<Map<String, Value>, InvalidRequest> {
        let mut fields = Map::new();
        for (name, value) in given {
            let style = form.encodings.iter().find(|(field, _)| field == name);
            if self.files.contains(name) {
                fields.insert(name.clone(), as_files(value));
            } else {
                fields.extend(pairs(name, value, style.map(|(_, style)| style))?);
            }
        }
        Ok(fields)
    }
}

/// Servers take a part with no file name for an ordinary field.
fn as_files(value: &Value) -> Value {
    match value {
        Value::String(content) => upload("upload.txt", content),
        Value::Array(items) => items.iter().map(as_files).collect(),
        other => other.clone(),
    }
}

/// The names and values that stand for one parameter in a query or a form.
fn pairs(
    name: &str,
    value: &Value,
    style: Option<&Style>,
) -> Result<Vec<(String, Value)>, InvalidRequest> {
    let value = match (style, value) {
        (Some(Style::Media(_)), Value::Array(_) | Value::Object(_)) => value.to_string().into(),
        (Some(Style::Named { name: style, .. }), Value::Object(members))
            if style == "deepObject" =>
        {
            let member =
                |(key, member): (&String, &Value)| (format!("{name}[{key}]"), member.clone());
            return Ok(members.iter().map(member).collect());
        }
        (Some(Style::Named { explode: true, .. }), Value::Object(members)) => {
            return Ok(members.clone().into_iter().collect());
        }
        (
            Some(Style::Named { name: style, explode: false }),
            Value::Array(_) | Value::Object(_),
        ) => {
            let separator = match style.as_str() {
                "spaceDelimited" => " ",
                "pipeDelimited" => "|",
                "tabDelimited" => "\t",
                _ => ",",
            };
            pieces(name, value, false)?.join(separator).into()
        }
        _ => value.clone(),
    };
    Ok(vec![(name.to_owned(), value)])
}

/// What stands for `value` in a path, encoded.
fn path_text(name: &str, value: &Value, style: Option<&Style>) -> Result<String, InvalidRequest> {
    let (style, explode) = match style {
        Some(Style::Named { name, explode }) => (name.as_str(), *explode),
        _ => ("simple", false),
    };
    let mut encoded = Vec::new();
    for piece in pieces(name, value, explode)? {
        let piece = utf8_percent_encode(&piece, RESERVED).to_string();
        let piece = piece.replace("%7B%7B", "{{").replace("%7D%7D", "}}");
        encoded.push(if value.is_object() { piece.replacen("%3D", "=", 1) } else { piece });
    }
    Ok(match (style, explode) {
        ("label", true) => format!(".{}", encoded.join(".")),
        ("label", false) => format!(".{}", encoded.join(",")),
        ("matrix", true) if value.is_object() => format!(";{}", encoded.join(";")),
        ("matrix", true) => encoded.iter().map(|piece| format!(";{name}={piece}")).collect(),
        ("matrix", false) => format!(";{name}={}", encoded.join(",")),
        _ => encoded.join(","),
    })
}

/// The texts that a style joins: a value, the items of a list, or an object's keys and values.
fn pieces(name: &str, value: &Value, explode: bool) -> Result<Vec<String>, InvalidRequest> {
    let mut pieces = Vec::new();
    match value {
        Value::Array(items) => {
            for item in items {
                pieces.push(scalar_text(name, item)?);
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                let text = scalar_text(name, member)?;
                if explode {
                    pieces.push(format!("{key}={text}"));
                } else {
                    pieces.extend([key.clone(), text]);
                }
            }
        }
        scalar => pieces.push(scalar_text(name, scalar)?),
    }
    Ok(pieces)
}
