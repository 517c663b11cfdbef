//! Comparing discriminators: which property picks the alternative, and what each value of it picks.

use std::collections::BTreeMap;
use std::rc::Rc;

use indexmap::IndexMap;
use qarail_rules::Kind;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::finding::{Facet, Finding, Surplus, listing};
use super::pairs::{Comparison, Graph, Pair, Step};
use super::values::Operands;
use crate::model::schema::{Discriminator, Name, Type, Values};
use crate::sets::{Alternative, Case, Shape, Side, Term};

impl<'a> Comparison<'_, 'a> {
    fn discriminator(&self, owner: Option<Term>) -> Option<(Side, &'a Discriminator)> {
        let (side, schema) = self.graph.sets.schema(owner?)?;
        Some((side, schema.discriminator()?))
    }

    /// The schema with a discriminator that lies between the whole union and this alternative.
    pub(super) fn inner_owner(&mut self, alternative: &Alternative, shape: &Shape) -> Option<Term> {
        let sets = &mut self.graph.sets;
        let branches = sets.factors(alternative.branch).into_iter();
        let mut owners = branches.filter_map(|branch| sets.shape(branch).discriminated_by);
        owners.find(|owner| Some(*owner) != shape.discriminated_by)
    }

    /// The schema whose discriminator selects this alternative.
    fn owner(&mut self, alternative: &Alternative, shape: &Shape) -> Option<Term> {
        shape.discriminated_by.or_else(|| self.inner_owner(alternative, shape))
    }

    /// The values of the discriminator that select this alternative.
    pub(super) fn selectors(&mut self, alternative: &Alternative, shape: &Shape) -> Vec<Name> {
        let Some(owner) = self.owner(alternative, shape) else {
            return Vec::new();
        };
        let Some((side, discriminator)) = self.discriminator(Some(owner)) else {
            return Vec::new();
        };
        let Graph { sets, selectors, .. } = &mut *self.graph;
        let by_schema = selectors.entry(owner).or_insert_with(|| {
            let mut by_schema = FxHashMap::<_, Vec<_>>::default();
            for (value, id) in &discriminator.mapping {
                by_schema.entry(sets.term(side, *id)).or_default().push(value.clone());
            }
            by_schema
        });
        let factors = sets.factors(alternative.branch);
        let mut values: Vec<_> =
            factors.iter().filter_map(|it| by_schema.get(it)).flatten().cloned().collect();
        values.sort();
        values
    }

    /// The same, if the discriminator is the property `name`.
    pub(super) fn selectors_by(
        &mut self,
        name: &Name,
        alternative: &Alternative,
        shape: &Shape,
    ) -> Vec<Name> {
        match self.discriminator(shape.discriminated_by) {
            Some((_, discriminator)) if discriminator.property == *name => {
                self.selectors(alternative, shape)
            }
            _ => Vec::new(),
        }
    }

    /// Whether one value of the discriminator selects both. A value is then checked against that
    /// alternative alone, so it does not matter that another would fit.
    pub(super) fn is_selected_alike(&mut self, pair: [&Alternative; 2], all: &Operands) -> bool {
        let [old, new] = Side::BOTH.map(|side| self.selectors(pair[side], &all.shapes[side]));
        old.iter().any(|value| new.contains(value))
    }

    /// Reports each discriminator that picks among these `pairs` of alternatives on one side only.
    pub(super) fn lone_discriminators(&mut self, pairs: &[[&Alternative; 2]], all: &Operands) {
        let mut lone = IndexMap::<_, Vec<_>>::new();
        for &pair in pairs {
            let owners = Side::BOTH.map(|side| self.owner(pair[side], &all.shapes[side]));
            // What is no union on the other side has had its changes reported as such.
            if let [Some(owner), None] | [None, Some(owner)] = owners
                && pair.iter().all(|it| it.branch != Term::ANY)
            {
                lone.entry(owner).or_default().push(pair);
            }
        }
        for (owner, pairs) in lone {
            self.lone_discriminator(owner, &pairs, all);
        }
    }

    fn lone_discriminator(&mut self, owner: Term, pairs: &[[&Alternative; 2]], all: &Operands) {
        let Some((side, schema)) = self.graph.sets.schema(owner) else { return };
        let Some(discriminator) = schema.discriminator().filter(|it| !it.selects_subtypes) else {
            return;
        };
        let bare = side.other();
        let cases: Vec<_> = pairs.iter().map(|pair| &pair[bare].case).collect();
        let verb = if side == Side::Old { "no longer" } else { "now" };
        let text = format!("is {verb} told apart by `{}`", discriminator.property);
        let origin = Some(schema.origin);
        let finding =
            Finding::one_sided(Facet::Constraint, text, side, origin, all.shapes[bare].origin);
        if self.are_tagged(&cases, &discriminator.property) {
            self.findings.push(Finding { topic: Kind::UnreadChanged.into(), ..finding });
            return;
        }
        // Without it the tag may be anything, but a `oneOf` refuses what fits two of its branches.
        let mut finding = finding.with(bare, Surplus { is_sure: true, lead: None });
        let shape = &all.shapes[bare];
        if side == Side::Old
            && cases
                .iter()
                .any(|it| it.has_exclusions() && self.has_rivals(bare, it, shape, Some(it)))
        {
            finding = finding.with(side, Surplus::UNSURE);
        }
        self.findings.push(finding);
    }

    /// Whether each of `cases` requires values of its own for `name`, as a discriminator would.
    fn are_tagged(&mut self, cases: &[&Rc<Case>], name: &Name) -> bool {
        let mut taken = Values::default();
        cases.iter().all(|case| {
            let tag = case.properties.get(name).filter(|it| it.is_required());
            let values = tag.and_then(|tag| self.graph.sets.listed_values(tag.term));
            values.is_some_and(|values| values.into_iter().all(|value| taken.insert(value)))
        })
    }

    /// Compares the discriminators of `owners`, which apply to the sets `terms` or to parts of them.
    /// What the `moved` values select has been compared already.
    pub(super) fn discriminators(
        &mut self,
        owners: [Option<Term>; 2],
        terms: [Term; 2],
        moved: &Values,
    ) {
        let (old, new) = match owners.map(|owner| self.discriminator(owner)) {
            [Some((_, old)), Some((_, new))] => (old, new),
            // Without the discriminator nothing leads to the subtypes, so what they added is lost.
            [Some((_, old)), None] if old.selects_subtypes => {
                for subtype in self.mapping(Side::Old, old).into_values() {
                    self.link(Step::Stay, Pair::Sets([subtype, terms[Side::New]]), [true, false]);
                }
                return;
            }
            [None, Some((_, new))] if new.selects_subtypes => {
                for subtype in self.mapping(Side::New, new).into_values() {
                    self.link(Step::Stay, Pair::Sets([terms[Side::Old], subtype]), [true, false]);
                }
                return;
            }
            _ => return,
        };
        let at = owners.map(|owner| {
            let (_, schema) = self.graph.sets.schema(owner?)?;
            Some(schema.origin)
        });
        if old.property != new.property {
            let text = format!("is now told apart by `{}`, not `{}`", new.property, old.property);
            self.findings.push(Finding::new(Kind::DiscriminatorChanged, text, at));
            return;
        }
        let mappings = Side::BOTH.map(|side| self.mapping(side, [old, new][side]));
        let mut firsts = [FxHashMap::default(), FxHashMap::default()];
        for (value, old_term) in &mappings[Side::Old] {
            let Some(new_term) = mappings[Side::New].get(value) else { continue };
            let selected = [*old_term, *new_term];
            // Alternatives have been compared in pairs already. That misses a value that shared its
            // alternative with other values, and now selects a different one.
            let [before, after] =
                Side::BOTH.map(|side| *firsts[side].entry(selected[side]).or_insert(value));
            if old.selects_subtypes || (before != after && !moved.contains(&Value::from(&**value)))
            {
                self.descend(Step::Stay, selected);
            }
        }
        // A value that came or went together with its alternative has been reported already.
        let has_type_finding =
            self.findings.iter().any(|finding| finding.topic == Facet::Type.into());
        let mut finding = Finding::new(Facet::Type, "", at);
        let mut parts = Vec::new();
        for side in Side::BOTH {
            let is_reported = has_type_finding
                && self.findings.iter().any(|finding| finding.surplus[side].is_some());
            let only: Vec<_> = mappings[side]
                .keys()
                .filter(|value| !mappings[side.other()].contains_key(*value))
                .map(|value| format!("`{value}`"))
                .collect();
            if only.is_empty() || is_reported {
                continue;
            }
            let verb = if side == Side::Old { "no longer has" } else { "now has" };
            parts.push(format!("{verb} an alternative for {}", listing(&only)));
            finding = finding.with(side, Surplus { is_sure: true, lead: None });
        }
        if !parts.is_empty() {
            self.findings
                .push(Finding { text: parts.join(", and "), ..finding.about(&new.property) });
        }
    }

    /// What each value of the discriminator selects. A schema that fixes the property's value is
    /// listed under that value, since that is what is sent, whatever the schema is called.
    fn mapping(&mut self, side: Side, discriminator: &Discriminator) -> BTreeMap<String, Term> {
        let entries = discriminator.mapping.iter().map(|(value, id)| {
            let term = self.graph.sets.term(side, *id);
            let shape = self.graph.sets.shape(term);
            let constants = shape.cases_of(Type::Object).next().map(|case| self.constants(case));
            let fixed =
                constants.into_iter().flatten().find(|(name, _)| *name == discriminator.property);
            let fixed = fixed.as_ref().and_then(|(_, value)| value.as_str());
            (fixed.unwrap_or(value).to_owned(), term)
        });
        entries.collect()
    }
}
