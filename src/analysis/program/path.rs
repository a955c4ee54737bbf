//! Where a step is in a program, or in a run.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

/// The way from the top of a rondo to one step, such as `2.rescue0.1`.
///
/// In a run, a path also says which item of each loop it is in, so no two steps in flight share one.
/// Paths sort in written order. The default is the empty path, which stands for the run as a whole.
///
/// A path shares its parent, because motifs can multiply a small file into a million deeply nested steps.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct StepPath(Option<Arc<PathLink>>);

#[derive(PartialEq, Eq)]
struct PathLink {
    parent: StepPath,
    segment: PathSegment,
    depth: usize,
}

/// A position in a list of steps or in a loop, counted from 0. The variants are in the order of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum PathSegment {
    Step(usize),
    Rescue(usize),
    Always(usize),
    LoopItem(usize),
}

impl StepPath {
    /// The empty path.
    pub fn root() -> &'static Self {
        static ROOT: StepPath = StepPath(None);
        &ROOT
    }

    pub(super) fn join(&self, segment: PathSegment) -> Self {
        Self(Some(Arc::new(PathLink { parent: self.clone(), segment, depth: self.depth() + 1 })))
    }

    /// The path of one item of this step's loop.
    pub fn loop_item(&self, index: usize) -> Self {
        self.join(PathSegment::LoopItem(index))
    }

    /// The path that this step has in a run, where `parent` is the path of the group that is running it.
    pub fn under(&self, parent: &Self) -> Self {
        match &self.0 {
            Some(link) if link.parent != *parent => parent.join(link.segment),
            _ => self.clone(),
        }
    }

    /// Whether this is `ancestor`, or a step or a loop item inside it.
    pub fn starts_with(&self, ancestor: &Self) -> bool {
        if self.depth() > ancestor.depth() { self.parent().starts_with(ancestor) } else { self == ancestor }
    }

    /// Whether this is an item of a loop, or a step inside one.
    pub fn is_in_loop(&self) -> bool {
        self.0
            .as_ref()
            .is_some_and(|link| matches!(link.segment, PathSegment::LoopItem(_)) || link.parent.is_in_loop())
    }

    /// The index of the item in each loop that this is in, outermost first.
    pub fn loop_indexes(&self) -> Vec<usize> {
        let Some(link) = &self.0 else { return Vec::new() };
        let mut indexes = link.parent.loop_indexes();
        if let PathSegment::LoopItem(index) = link.segment {
            indexes.push(index);
        }
        indexes
    }

    fn depth(&self) -> usize {
        self.0.as_ref().map_or(0, |link| link.depth)
    }

    /// The empty path is its own parent.
    fn parent(&self) -> &Self {
        self.0.as_ref().map_or(self, |link| &link.parent)
    }
}

impl Ord for StepPath {
    fn cmp(&self, other: &Self) -> Ordering {
        let (Some(left), Some(right)) = (&self.0, &other.0) else {
            return self.depth().cmp(&other.depth());
        };
        // A group comes before the steps inside it.
        match left.depth.cmp(&right.depth) {
            Ordering::Less => self.cmp(&right.parent).then(Ordering::Less),
            Ordering::Greater => left.parent.cmp(other).then(Ordering::Greater),
            Ordering::Equal => left.parent.cmp(&right.parent).then(left.segment.cmp(&right.segment)),
        }
    }
}

impl PartialOrd for StepPath {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Debug for StepPath {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Some(link) = &self.0 else { return Ok(()) };
        link.parent.fmt(formatter)?;
        let dot = if link.depth > 1 { "." } else { "" };
        match link.segment {
            PathSegment::Step(index) => write!(formatter, "{dot}{index}"),
            PathSegment::Rescue(index) => write!(formatter, "{dot}rescue{index}"),
            PathSegment::Always(index) => write!(formatter, "{dot}always{index}"),
            PathSegment::LoopItem(index) => write!(formatter, "[{index}]"),
        }
    }
}

#[cfg(test)]
impl StepPath {
    /// The path through the bodies of groups with these positions.
    pub fn of(positions: &[usize]) -> Self {
        positions.iter().fold(Self::default(), |path, index| path.join(PathSegment::Step(*index)))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::testing::proptest_config;

    fn path(segments: &[PathSegment]) -> StepPath {
        segments.iter().fold(StepPath::default(), |path, segment| path.join(*segment))
    }

    /// Few different segments, so that two lists often share a start.
    fn segments() -> impl Strategy<Value = Vec<PathSegment>> {
        let segment = prop_oneof![
            4 => (0..2usize).prop_map(PathSegment::Step),
            1 => Just(PathSegment::Rescue(0)),
            1 => Just(PathSegment::Always(0)),
            1 => (0..2usize).prop_map(PathSegment::LoopItem),
        ];
        prop::collection::vec(segment, 0..4)
    }

    #[test]
    fn a_step_in_a_loop_gets_the_item_in_its_path() {
        let block = StepPath::of(&[2]);
        let member = block.join(PathSegment::Always(1));
        assert_eq!(format!("{:?}", member.under(&block)), "2.always1");
        assert_eq!(format!("{:?}", member.under(&block.loop_item(7))), "2[7].always1");
    }

    proptest! {
        #![proptest_config(proptest_config())]

        #[test]
        fn paths_sort_like_their_lists_of_segments(left in segments(), right in segments()) {
            prop_assert_eq!(path(&left).cmp(&path(&right)), left.cmp(&right));
            prop_assert_eq!(path(&left) == path(&right), left == right);
        }

        #[test]
        fn a_path_starts_with_its_prefixes_only(left in segments(), right in segments()) {
            prop_assert_eq!(path(&left).starts_with(&path(&right)), left.starts_with(&right));
        }
    }
}
