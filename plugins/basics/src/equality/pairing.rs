//! Pairs the elements of two lists for `subset`. Each expected element needs an actual one of its own, so
//! `[a, a]` is no subset of `[a]`.
//!
//! Taking the first element that matches is not enough, since a loose expectation may take the only match
//! of a stricter one. So this is bipartite matching with augmenting paths (Kuhn's algorithm).

use serde_json::Value as Json;

use super::structure::Comparison;

pub struct ElementPairing<'a> {
    actual: &'a [Json],
    /// For each actual element, the expected element that it is paired with so far.
    partners: Vec<Option<&'a Json>>,
}

impl<'a> ElementPairing<'a> {
    pub fn new(actual: &'a [Json]) -> Self {
        Self { actual, partners: vec![None; actual.len()] }
    }

    /// Pairs `expected` with an actual element if that is possible, and returns whether it is.
    /// Elements that were added earlier stay paired, though maybe with another partner.
    pub fn try_add(&mut self, expected: &'a Json) -> bool {
        self.try_pair(expected, &mut vec![false; self.actual.len()])
    }

    /// `visited` marks the actual elements that this search has already tried to free.
    fn try_pair(&mut self, expected: &'a Json, visited: &mut [bool]) -> bool {
        let actual = self.actual;
        for (index, candidate) in actual.iter().enumerate() {
            if self.partners[index].is_none() && Comparison::Subset.matches(expected, candidate) {
                self.partners[index] = Some(expected);
                return true;
            }
        }
        // Every match is taken, so try to move the partner of one elsewhere.
        for (index, candidate) in actual.iter().enumerate() {
            if visited[index] || !Comparison::Subset.matches(expected, candidate) {
                continue;
            }
            visited[index] = true;
            if let Some(partner) = self.partners[index]
                && self.try_pair(partner, visited)
            {
                self.partners[index] = Some(expected);
                return true;
            }
        }
        false
    }
}
