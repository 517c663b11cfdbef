//! Comparing the parts of a request and of its responses.

use qarail_rules::Kind;

use super::finding::{Facet, Finding, Role, Surplus, Topic, only_on};
use super::matching::{Match, Matching};
use super::operations::{Site, Survey};
use super::pairs::Notation;
use crate::model::schema::Type;
use crate::model::{Content, Direction, Operation, Parameter, Place, Response, SchemaId, Style};
use crate::sets::{Side, Term};

impl Survey<'_> {
    pub(super) fn parameters(
        &mut self,
        site: &Site,
        operations: [&Operation; 2],
        direction: Direction,
    ) {
        let matching = Matching::of(operations.map(|it| &it.parameters[..])).by_side(|side, it| {
            let position = || operations[side].placeholders().position(|name| name == it.name);
            [match it.place {
                Place::Path if direction == Direction::Request => {
                    (it.place, position(), String::new())
                }
                Place::QueryString => (it.place, None, String::new()),
                _ => (it.place, None, wire_name(it)),
            }]
        });
        // A parameter without a placeholder cannot be sent, so its coming or going is no change.
        // While both documents have it, the slip may as well be in the path.
        let strays = Matching::of(operations.map(|it| &it.strays[..])).by(|it| [&it.name]).all();
        for pair in matching.all().chain(strays.filter(|pair| matches!(pair, Match::Both(_)))) {
            let label = format!("{} parameter", pair.first().place);
            self.parameter(site, &label, &pair, direction);
        }
    }

    /// A parameter or a response header.
    fn parameter(
        &mut self,
        owner: &Site,
        label: &str,
        pair: &Match<'_, Parameter>,
        direction: Direction,
    ) {
        let (name, at) = (&pair.first().name, pair.each().map(|it| Some(it?.origin)));
        let site = owner.part(&format!("{label} `{name}`"), Role::parameter(direction), at);
        let site = Site { name: Some(name.clone()), ..site };
        let parameters @ [old, new] = match *pair {
            Match::Both(parameters) => parameters,
            Match::Only(side, only) => {
                let kind = match (direction, side) {
                    (Direction::Request, Side::Old) => Kind::ParameterRemoved,
                    (Direction::Request, _) if only.required => Kind::ParameterAddedRequired,
                    (Direction::Request, _) => Kind::ParameterAddedOptional,
                    (Direction::Response, Side::Old) => Kind::ResponseHeaderRemoved,
                    (Direction::Response, _) => Kind::ResponseHeaderAdded,
                };
                let text = came_or_went(side, only.required);
                return self.remark(
                    &site,
                    Finding::one_sided(kind, text, side, at[side], owner.at[side.other()]),
                );
            }
        };
        for side in Side::BOTH {
            let (own, other) = (parameters[side], parameters[side.other()]);
            if own.required && !other.required {
                self.remark(&site, Finding::presence(side, at, None));
            }
            let verb = if side == Side::Old { "no longer has" } else { "now has" };
            let flags = [
                ("allowEmptyValue", own.allows_empty && !other.allows_empty),
                ("allowReserved", own.allows_reserved && !other.allows_reserved),
            ];
            for (flag, _) in flags.into_iter().filter(|(_, is_own)| *is_own) {
                let finding = Finding::new(Facet::Constraint, format!("{verb} `{flag}`"), at);
                self.remark(&site, finding.with(side, Surplus { is_sure: true, lead: None }));
            }
        }
        if new.deprecated && !old.deprecated {
            self.remark(&site, Finding::new(Kind::FieldDeprecated, "is now deprecated", at));
        }
        let sender = if direction == Direction::Request { Side::Old } else { Side::New };
        let term = self.graph(direction).sets.term(sender, parameters[sender].schema);
        if let Some(text) = self.restyled([&old.style, &new.style], term, direction) {
            self.remark(&site, Finding::new(Kind::ParameterStyleChanged, text, at));
        }
        let notation = if is_flat(&old.style) && is_flat(&new.style) {
            Notation::Text
        } else {
            Notation::Json
        };
        self.schemas(site, [old.schema, new.schema], notation);
    }

    /// Says how the style changed, if that changes how any value of `term` is written.
    fn restyled(
        &mut self,
        styles: [&Style; 2],
        term: Term,
        direction: Direction,
    ) -> Option<String> {
        let [old, new] = styles;
        if old == new {
            return None;
        }
        let shape = self.graph(direction).sets.shape(term);
        let mut types = shape.cases().map(|case| case.of);
        let differs = types.any(|of| spelling(old, of) != spelling(new, of));
        differs.then(|| format!("is now written as {new}, not as {old}"))
    }

    pub(super) fn body(&mut self, owner: &Site, operations: [&Operation; 2], direction: Direction) {
        let bodies = operations.map(|it| it.body.as_ref());
        let at = bodies.map(|body| Some(body?.origin));
        let site = owner.part("request body", Role::body(direction), at);
        let (side, only) = match bodies {
            [None, None] => return,
            [Some(old), None] => (Side::Old, old),
            [None, Some(new)] => (Side::New, new),
            [Some(old), Some(new)] => {
                if old.required != new.required {
                    let side = if old.required { Side::Old } else { Side::New };
                    self.remark(&site, Finding::presence(side, at, None));
                }
                return self.content(&site, [&old.content, &new.content]);
            }
        };
        let kind = match (direction, side) {
            (Direction::Request, Side::Old) => Kind::RequestBodyRemoved,
            (Direction::Request, _) if only.required => Kind::RequestBodyAddedRequired,
            (Direction::Request, _) => Kind::RequestBodyAddedOptional,
            (Direction::Response, Side::Old) => Kind::ResponseMediaTypeRemoved,
            (Direction::Response, _) => Kind::ResponseMediaTypeAdded,
        };
        self.remark(
            &site,
            Finding::one_sided(
                kind,
                came_or_went(side, only.required),
                side,
                at[side],
                owner.at[side.other()],
            ),
        );
    }

    pub(super) fn responses(
        &mut self,
        owner: &Site,
        operations: [&Operation; 2],
        direction: Direction,
    ) {
        let all = operations.map(|it| &it.responses[..]);
        for pair in Matching::of(all).by(|it| [&it.status]).all() {
            let label = format!("{} response", pair.first().status);
            let (side, only) = match pair {
                Match::Both(responses) => {
                    self.response(owner, &label, responses, direction);
                    continue;
                }
                Match::Only(side, only) => (side, only),
            };
            // A code that only one side lists may fall under the other's range or default.
            let (others, status) = (all[side.other()], &only.status);
            let range = others.iter().find(|it| is_in_range(status, &it.status));
            // Where the old document lists no success, its `default` is what clients expect of one.
            let is_implied = side == Side::New && !others.iter().any(|it| is_success(&it.status));
            let falls_back = is_implied || !is_success(status);
            let fallback = others.iter().find(|it| it.status == "default" && falls_back);
            if let Some(other) = range.or(fallback) {
                self.response(owner, &label, side.pair(only, other), direction);
            }
            let is_kept =
                range.is_some() || others.iter().any(|it| is_in_range(&it.status, status));
            let topic = match side {
                Side::New => Kind::StatusCodeAdded.into(),
                Side::Old if is_success(status) && !is_kept => {
                    Topic::Either(Kind::StatusCodeRemoved, Kind::SuccessStatusRemoved)
                }
                Side::Old => Kind::StatusCodeRemoved.into(),
            };
            let finding = Finding::one_sided(
                topic,
                only_on(side),
                side,
                Some(only.listed_at),
                owner.at[side.other()],
            );
            self.remark(&owner.part(&label, Role::body(direction), owner.at), finding);
        }
    }

    fn response(
        &mut self,
        owner: &Site,
        label: &str,
        responses: [&Response; 2],
        direction: Direction,
    ) {
        let site = owner.part(label, Role::body(direction), responses.map(|it| Some(it.origin)));
        for pair in Matching::of(responses.map(|it| &it.headers[..])).by(|it| [wire_name(it)]).all()
        {
            self.parameter(&site, "header", &pair, direction);
        }
        self.content(&site, responses.map(|it| &it.content[..]));
    }

    fn content(&mut self, site: &Site, all: [&[Content]; 2]) {
        let direction = site.role.direction();
        // The media type is named only where it makes a difference.
        let is_plural = all.iter().any(|all| {
            let mut schemas = all.iter().map(|it| it.schema).filter(|it| *it != SchemaId::ANY);
            schemas.next().is_some_and(|first| schemas.any(|other| other != first))
        });
        let matching = Matching::of(all).by(|it| [&it.media_type]);
        for pair in matching.all() {
            let (side, only) = match pair {
                Match::Both(content) => {
                    self.media(site, content, is_plural);
                    continue;
                }
                Match::Only(side, only) => (side, only),
            };
            let others = all[side.other()].iter();
            let wider = others.clone().filter(|it| covers(&it.media_type, &only.media_type));
            if let Some(wider) = wider.max_by_key(|it| it.media_type.len()) {
                self.media(site, side.pair(only, wider), is_plural);
                continue;
            }
            // A client that took any of a range takes the one that is now named.
            let has_narrower = others.clone().any(|it| covers(&only.media_type, &it.media_type));
            let kind = match (direction, side) {
                (Direction::Response, Side::Old) if has_narrower => continue,
                (Direction::Request, Side::Old) => Kind::RequestMediaTypeRemoved,
                (Direction::Request, Side::New) => Kind::RequestMediaTypeAdded,
                (Direction::Response, Side::Old) => Kind::ResponseMediaTypeRemoved,
                (Direction::Response, Side::New) => Kind::ResponseMediaTypeAdded,
            };
            let verb = if side == Side::Old { "is no longer" } else { "may now be" };
            let text = format!("{verb} `{}`", only.media_type);
            self.remark(
                site,
                Finding::one_sided(kind, text, side, Some(only.origin), site.at[side.other()]),
            );
        }
    }

    fn media(&mut self, owner: &Site, content: [&Content; 2], is_plural: bool) {
        let ([old, new], direction) = (content, owner.role.direction());
        let label = if is_plural { format!("(`{}`)", old.media_type) } else { String::new() };
        let site = owner.part(&label, owner.role, content.map(|it| Some(it.origin)));
        let encodings = || old.encodings.iter().chain(&new.encodings);
        if old.encodings != new.encodings {
            let sets = &mut self.graph(direction).sets;
            let shapes = Side::BOTH.map(|side| sets.shape(sets.term(side, content[side].schema)));
            for (name, style) in encodings() {
                let fields = shapes
                    .each_ref()
                    .map(|it| it.cases().find_map(|it| it.properties.get_key_value(name.as_str())));
                let [Some((name, field)), Some(_)] = fields else { continue };
                let default = Style::Named { name: "form".into(), explode: true };
                let styles = content
                    .map(|it| it.encodings.iter().find(|it| *it.0 == **name).map(|it| &it.1));
                // A part's media type that is left unsaid follows from its schema, and is not known here.
                if styles.contains(&None) && matches!(style, Style::Media(_)) {
                    continue;
                }
                if let Some(text) =
                    self.restyled(styles.map(|it| it.unwrap_or(&default)), field.term, direction)
                {
                    self.remark(
                        &site,
                        Finding::new(Kind::ParameterStyleChanged, text, site.at).about(name),
                    );
                }
            }
        }
        let is_form = old.media_type == "application/x-www-form-urlencoded"
            && encodings().all(|it| is_flat(&it.1));
        self.schemas(
            site,
            [old.schema, new.schema],
            if is_form { Notation::Text } else { Notation::Json },
        );
    }
}

fn came_or_went(side: Side, is_required: bool) -> &'static str {
    if side == Side::New && is_required { "was added, and is required" } else { only_on(side) }
}

fn wire_name(parameter: &Parameter) -> String {
    match parameter.place {
        Place::Header => parameter.name.to_ascii_lowercase(),
        _ => parameter.name.clone(),
    }
}

/// Whether a style writes values as bare text, with no sign of their type.
fn is_flat(style: &Style) -> bool {
    matches!(style, Style::Named { name, .. } if name != "deepObject")
}

/// What of a style shows in how it writes a value of one type.
fn spelling(style: &Style, of: Type) -> (&str, bool) {
    match (style, of) {
        (Style::Media(media_type), _) => (media_type, false),
        (Style::Named { name, explode }, _) => match (name.as_str(), of) {
            ("deepObject", Type::Array | Type::Object) | ("simple", Type::Array) => (name, false),
            ("spaceDelimited" | "pipeDelimited", _) if *explode && of >= Type::Array => {
                ("form", true)
            }
            (_, Type::Array | Type::Object) => (name, *explode),
            ("label" | "matrix", _) => (name, false),
            _ => ("bare", false),
        },
    }
}

fn is_success(status: &str) -> bool {
    status.starts_with('2')
}

fn is_in_range(status: &str, range: &str) -> bool {
    range.strip_suffix("XX").is_some_and(|class| status != range && status.starts_with(class))
}

/// Whether `range`, such as `image/*`, takes in `media_type`. One without parameters takes any.
fn covers(range: &str, media_type: &str) -> bool {
    let essence = media_type.split(';').next().unwrap_or_default();
    match range.split_once('*') {
        Some(("", _)) => true,
        Some((start, end)) => essence.starts_with(start) && essence.ends_with(end),
        None => range == essence,
    }
}
