//! Finds the operations that are related to one, without a look at each of the others.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound::{Included, Unbounded};

use crate::endpoint::{Endpoint, EndpointId};

/// What it lists is in the order of the endpoints.
pub(crate) struct Directory<'a> {
    endpoints: &'a [Endpoint<'a>],
    by_shape: BTreeMap<&'a str, Vec<EndpointId>>,
    by_noun: HashMap<&'a str, Vec<EndpointId>>,
}

impl<'a> Directory<'a> {
    pub(crate) fn new(endpoints: &'a [Endpoint<'a>]) -> Self {
        let mut directory = Self { endpoints, by_shape: BTreeMap::new(), by_noun: HashMap::new() };
        for endpoint in endpoints {
            directory.by_shape.entry(&endpoint.shape).or_default().push(endpoint.id);
            for noun in &endpoint.nouns {
                directory.by_noun.entry(noun).or_default().push(endpoint.id);
            }
        }
        directory
    }

    /// The operations whose path has this shape.
    pub(crate) fn at(&self, shape: &str) -> Vec<&'a Endpoint<'a>> {
        self.in_order(self.by_shape.get(shape).into_iter())
    }

    /// The operations whose path has a shape that begins with `start`.
    pub(crate) fn below(&self, start: &str) -> Vec<&'a Endpoint<'a>> {
        let later = self.by_shape.range::<str, _>((Included(start), Unbounded));
        self.in_order(later.take_while(|(shape, _)| shape.starts_with(start)).map(|(_, ids)| ids))
    }

    /// The operations that share a noun with `endpoint`.
    pub(crate) fn kin_of(&self, endpoint: &Endpoint<'_>) -> Vec<&'a Endpoint<'a>> {
        self.in_order(endpoint.nouns.iter().filter_map(|noun| self.by_noun.get(noun.as_str())))
    }

    fn in_order<'i>(
        &self,
        lists: impl Iterator<Item = &'i Vec<EndpointId>>,
    ) -> Vec<&'a Endpoint<'a>> {
        let ids: BTreeSet<_> = lists.flatten().collect();
        ids.into_iter().map(|id| &self.endpoints[*id]).collect()
    }
}
