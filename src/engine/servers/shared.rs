//! The servers that all rondos of a project use together.

use std::sync::{Arc, Mutex};

use futures::future::join_all;
use indexmap::IndexMap;

use super::instance::{ServerFault, ServerInstance};
use crate::analysis::ParamSource;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::sync::lock;
use crate::engine::RunContext;
use crate::syntax::ServerSpec;

/// The instances by their names in the project.
#[derive(Default)]
pub struct SharedServers(Mutex<IndexMap<String, Arc<ServerInstance>>>);

impl SharedServers {
    /// Returns `None` if the server has yet to be worked out, or has to be started again.
    pub(super) fn find(&self, name: &str, context: &RunContext) -> Option<Arc<ServerInstance>> {
        lock(&self.0).get(name).filter(|instance| is_usable(instance, context)).cloned()
    }

    /// Returns the instance to use, which is another's if that rondo was quicker.
    pub(super) fn add(
        &self,
        name: &str,
        new: Arc<ServerInstance>,
        context: &RunContext,
    ) -> Arc<ServerInstance> {
        let mut instances = lock(&self.0);
        if let Some(existing) = instances.get(name) {
            if is_usable(existing, context) {
                return existing.clone();
            }
            new.take_users_of(existing);
            if existing.has_ended() {
                let message =
                    format!("{} has ended, and starts again without `setup`", ServerSpec::describe(name));
                context.report(&Diagnostic::warning(Code::ServerUnreachable, message));
            }
        }
        instances.insert(name.to_owned(), new.clone());
        new
    }

    pub async fn shut_down(&self) -> Vec<ServerFault> {
        let instances = std::mem::take(&mut *lock(&self.0));
        let shut_down = async |instance: &Arc<ServerInstance>| {
            let mut faults = instance.take_faults(false).await;
            faults.extend(instance.shut_down().await);
            faults
        };
        join_all(instances.values().map(shut_down)).await.into_iter().flatten().collect()
    }
}

/// A suite does not wait again for a server that has failed to start. `serve` runs for long, and so does.
fn is_usable(instance: &ServerInstance, context: &RunContext) -> bool {
    let is_serving = context.options.variables.params == ParamSource::Caller;
    !(instance.has_ended() || (is_serving && instance.has_failed_to_start()))
}
