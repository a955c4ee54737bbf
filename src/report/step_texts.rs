//! Text that is kept for each running step until that step is reported.

use std::collections::BTreeMap;

use crate::analysis::StepPath;

#[derive(Default)]
pub struct StepTexts(BTreeMap<StepPath, String>);

impl StepTexts {
    pub fn of(&mut self, step: &StepPath) -> &mut String {
        self.0.entry(step.clone()).or_default()
    }

    /// Steps are reported in written order, so this takes the texts of all earlier ones too, such as of a block
    /// round the step.
    pub fn take_up_to(&mut self, step: &StepPath) -> String {
        let mut text = String::new();
        while let Some(first) = self.0.first_entry().filter(|first| first.key() <= step) {
            text += &first.remove();
        }
        text
    }

    pub fn take_all(&mut self) -> String {
        std::mem::take(&mut self.0).into_values().collect()
    }

    pub fn first(&self) -> Option<&String> {
        self.0.values().next()
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }
}
