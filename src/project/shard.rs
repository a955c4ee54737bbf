//! `--shard`: splitting a suite between machines.

use std::path::{Path, PathBuf};
use std::str::FromStr;

/// Part `number` of `count`, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    number: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected I/N with I from 1 to N, as in 2/4";
        let (number, count) = text.split_once('/').ok_or(EXPECTED)?;
        match (number.trim().parse(), count.trim().parse()) {
            (Ok(0), Ok(_)) => Err("shards count from 1; add 1 to an index that counts from 0"),
            (Ok(number), Ok(count)) if number <= count => Ok(Self { number, count }),
            _ => Err(EXPECTED),
        }
    }
}

impl Shard {
    /// Keeps this shard's rondos. They are assigned in the order of their paths, so every machine
    /// gets the same split whatever order it finds them in.
    pub fn retain<T>(self, rondos: &mut Vec<T>, path_of: impl Fn(&T) -> &Path) {
        let mut sorted: Vec<PathBuf> = rondos.iter().map(|rondo| path_of(rondo).to_owned()).collect();
        sorted.sort();
        rondos.retain(|rondo| {
            let position = sorted.partition_point(|path| path.as_path() < path_of(rondo));
            position % self.count + 1 == self.number
        });
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::testing::proptest_config;

    fn split(paths: &[String], count: usize) -> Vec<Vec<String>> {
        let shard = |number| {
            let mut kept = paths.to_vec();
            Shard { number, count }.retain(&mut kept, |path| Path::new(path));
            kept.sort();
            kept
        };
        (1..=count).map(shard).collect()
    }

    fn shuffled_paths() -> impl Strategy<Value = Vec<String>> {
        prop::collection::btree_set("[a-c]{1,2}(/[a-c]{1,2})?", 0..20).prop_map(Vec::from_iter).prop_shuffle()
    }

    #[test]
    fn a_shard_is_a_number_from_one_to_the_count() {
        assert_eq!("2 / 4".parse(), Ok(Shard { number: 2, count: 4 }));
        for text in ["0/4", "5/4", "1/0", "2", "a/b", "-1/4"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(proptest_config())]

        #[test]
        fn every_rondo_is_in_exactly_one_shard_and_the_shards_are_even(mut paths in shuffled_paths(), count in 1..8usize) {
            let shards = split(&paths, count);
            let sizes = || shards.iter().map(Vec::len);
            prop_assert!(sizes().max().unwrap() - sizes().min().unwrap() <= 1);

            let mut all = shards.concat();
            all.sort();
            paths.sort();
            prop_assert_eq!(all, paths);
        }

        #[test]
        fn the_order_of_the_paths_does_not_matter(mut paths in shuffled_paths(), count in 1..8usize) {
            let shards = split(&paths, count);
            paths.sort();
            prop_assert_eq!(split(&paths, count), shards);
        }
    }
}
