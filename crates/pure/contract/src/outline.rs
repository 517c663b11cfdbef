//! What a request's schema asks for, as a small tree that values can be made from.

use std::sync::Arc;

use jsonschema::Validator;
use rustc_hash::FxHashMap;
use serde_json::{Map, Value};

use crate::model::schema::{Limit, Type};
use crate::model::{Direction, SchemaId, Spec};
use crate::sets::{Answer, Case, Demand, Reading, Rule, Sets, Side, Term};

/// Below this depth an object has only its required members, which ends most cycles.
const MAX_FULL_DEPTH: usize = 3;
const MAX_DEPTH: usize = 8;

/// The member that an outline gives to an object which takes any property and names none.
pub const FREE_MEMBER: &str = "free_text";

/// One of the forms that a schema allows. Of a union it is the first that is not null.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outline {
    /// Its type, with what that holds.
    pub form: Form,
    /// Its only values, if it lists them.
    pub listed: Vec<Value>,
    /// Its `format`, or the empty string.
    pub format: String,
    /// A small value that it allows, unless it is a list or an object.
    pub sample: Option<Value>,
    /// The values at its limits.
    pub edges: Vec<Value>,
    /// Values that are each just beyond one of its limits.
    pub beyond: Vec<Value>,
    /// Whether the schema has no other form, so that what this one refuses is forbidden.
    is_only_form: bool,
    limits: Option<Validator>,
}

/// The type of an [`Outline`].
#[derive(Debug)]
#[expect(missing_docs, reason = "they are the types of JSON Schema")]
pub enum Form {
    Any,
    Text,
    Integer,
    Number,
    Boolean,
    List { items: Arc<Outline>, min_items: usize },
    Object(Vec<Member>),
}

/// A property of an object, or a parameter.
#[derive(Debug, Clone)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Member {
    pub name: String,
    pub is_required: bool,
    pub outline: Arc<Outline>,
}

impl Outline {
    /// Whether `value` has the right type and is within the limits. What it holds is not looked at.
    pub fn allows(&self, value: &Value) -> bool {
        let has_type = match self.form {
            Form::Any => true,
            Form::Text => value.is_string(),
            Form::Integer => value.as_f64().is_some_and(|number| number.fract() == 0.0),
            Form::Number => value.is_number(),
            Form::Boolean => value.is_boolean(),
            Form::List { .. } => value.is_array(),
            Form::Object(_) => value.is_object(),
        };
        has_type
            && (self.listed.is_empty() || self.listed.contains(value))
            && self.limits.as_ref().is_none_or(|limits| limits.is_valid(value))
    }

    /// Whether the schema is sure to refuse `value`, which is not null.
    pub fn forbids(&self, value: &Value) -> bool {
        self.is_only_form && !value.is_null() && !self.allows(value)
    }

    /// Its members, if it is an object.
    pub fn members(&self) -> &[Member] {
        if let Form::Object(members) = &self.form { members } else { &[] }
    }

    /// The outline of any text.
    pub fn text() -> Self {
        Self::of(Form::Text)
    }

    fn of(form: Form) -> Self {
        Self {
            form,
            listed: Vec::new(),
            format: String::new(),
            sample: None,
            edges: Vec::new(),
            beyond: Vec::new(),
            is_only_form: false,
            limits: None,
        }
    }
}

/// Makes the outlines of one description, and shares those that schemas share.
pub struct Outliner<'a> {
    sets: Sets<'a>,
    /// By set and depth.
    made: FxHashMap<(Term, usize), Arc<Outline>>,
}

impl<'a> Outliner<'a> {
    /// An outliner for the requests of `spec`.
    pub fn new(spec: &'a Spec) -> Self {
        Self { sets: Sets::of_one(spec, Direction::Request), made: FxHashMap::default() }
    }

    /// The outline of `schema`.
    pub fn outline(&mut self, schema: SchemaId) -> Arc<Outline> {
        self.at_depth(self.sets.term(Side::Old, schema), 0)
    }

    fn at_depth(&mut self, term: Term, depth: usize) -> Arc<Outline> {
        if let Some(outline) = self.made.get(&(term, depth)) {
            return Arc::clone(outline);
        }
        let shape = self.sets.shape(term);
        let cases: Vec<_> = shape.cases().filter(|case| case.ty != Type::Null).collect();
        // A schema with no `type` allows every type, but means the one that it says something about.
        let meant = cases.iter().find(|case| !case.is_all()).or(cases.first());
        let outline = match meant {
            Some(case) if depth < MAX_DEPTH && !shape.is_anything() => {
                Outline { is_only_form: cases.len() == 1, ..self.of_case(case, depth) }
            }
            _ => Outline::of(Form::Any),
        };
        let outline = Arc::new(outline);
        self.made.insert((term, depth), Arc::clone(&outline));
        outline
    }

    fn of_case(&mut self, case: &Case, depth: usize) -> Outline {
        let form = match case.ty {
            Type::Object => return Outline::of(Form::Object(self.members(case, depth))),
            Type::Array => {
                let items = self.at_depth(case.item(0), depth + 1);
                let (min_items, _) = case.sizes();
                return Outline::of(Form::List { items, min_items: min_items as usize });
            }
            Type::Number if case.rules().any(|rule| matches!(rule, Rule::Integer)) => Form::Integer,
            Type::Number => Form::Number,
            Type::Boolean => Form::Boolean,
            Type::String | Type::Null => Form::Text,
        };
        let mut outline = Outline::of(form);
        outline.listed = case.values.iter().flat_map(|values| values.iter()).cloned().collect();
        outline.sample = self.find(case, &Demand::Within(Term::ANY));

        let mut keywords = Map::new();
        for (index, (rule, _)) in case.rules.iter().enumerate() {
            let Rule::Limit(limit) = rule else { continue };
            if let Limit::Format(name) = limit {
                outline.format = name.to_string();
                if case.ty == Type::Number {
                    continue;
                }
            }
            let (keyword, value) = limit.spelling();
            keywords.insert(keyword.to_owned(), value);
            outline.edges.extend(self.edge(case, limit));

            let mut without_rule = case.clone();
            without_rule.rules.remove(index);
            if let (Answer::Found(value), _) = self.sets.search_against(&without_rule, rule) {
                outline.beyond.push(value);
            }
        }
        if !keywords.is_empty() {
            let options = jsonschema::draft202012::options().should_validate_formats(true);
            outline.limits = options.build(&keywords.into()).ok();
        }
        outline
    }

    fn members(&mut self, case: &Case, depth: usize) -> Vec<Member> {
        let mut members = Vec::new();
        for (name, property) in &case.properties {
            let is_required = property.is_required();
            if is_required || (property.is_declared() && depth < MAX_FULL_DEPTH) {
                let outline = self.at_depth(property.term, depth + 1);
                members.push(Member { name: name.to_string(), is_required, outline });
            }
        }
        // An empty object could not be recognised when it is read back.
        let free = self.sets.member(case, FREE_MEMBER);
        if case.properties.is_empty() && free != Term::NEVER && depth < MAX_FULL_DEPTH {
            let outline = self.at_depth(free, depth + 1);
            members.push(Member { name: FREE_MEMBER.to_owned(), is_required: false, outline });
        }
        members
    }

    /// A value of `case` that only just meets `limit`.
    fn edge(&mut self, case: &Case, limit: &Limit) -> Option<Value> {
        match limit {
            Limit::Minimum { value, exclusive: false }
            | Limit::Maximum { value, exclusive: false } => Some(value.clone().into()),
            Limit::MaxSize(ty, size) => {
                self.find(case, &Demand::Obeys(Rule::Limit(Limit::MinSize(*ty, *size))))
            }
            _ => None,
        }
    }

    fn find(&mut self, case: &Case, demand: &Demand) -> Option<Value> {
        match self.sets.search(case, demand, Term::NEVER, Reading::Exact) {
            Answer::Found(value) => Some(value),
            Answer::Empty | Answer::Unknown => None,
        }
    }
}

impl std::fmt::Debug for Outliner<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Outliner").finish_non_exhaustive()
    }
}
