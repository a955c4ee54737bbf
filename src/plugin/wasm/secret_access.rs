//! Keeping secrets from a plugin that is not granted them.

use crate::base::secrets;
use crate::base::value::Value;
use crate::syntax::Access;

/// Which secrets one instance may read.
#[derive(Default)]
pub struct SecretAccess {
    /// Names of variables, or [`Access::EVERY_SECRET`].
    pub granted: Vec<String>,
    /// The last variable that the plugin was denied during this call.
    pub denied: Option<String>,
}

impl SecretAccess {
    /// Returns the value if the plugin may read it, and otherwise records the denial.
    ///
    /// The value is what counts and not the name, because a secret can be copied to any variable.
    pub fn filter_variable(&mut self, name: String, value: Value) -> Option<Value> {
        if self.is_granted(Access::EVERY_SECRET) || self.is_granted(&name) || !contains_secret(&value) {
            return Some(value);
        }
        self.denied = Some(name);
        None
    }

    /// Masks the secrets in a field of the response, unless the plugin may read every secret.
    pub fn mask_response(&self, field: Value) -> Value {
        if self.is_granted(Access::EVERY_SECRET) { field } else { field.masked() }
    }

    fn is_granted(&self, name: &str) -> bool {
        self.granted.iter().any(|granted| granted == name)
    }
}

fn contains_secret(value: &Value) -> bool {
    secrets::any() && (secrets::appear_in(&value.text()) || secrets::appear_in(&value.json()))
}
