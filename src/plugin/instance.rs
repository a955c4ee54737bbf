use std::pin::pin;
use std::time::{Duration, Instant};

use tokio::sync::mpsc;
use wasmtime::component::ResourceTable;
use wasmtime::{Store, UpdateDeadline, format_err};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use super::bindings::{assertion, inspector, selector, step};
use super::capture::Capture;
use super::component::Linked;
use super::host::{Asked, Host};
use super::limits::{Limits, MemoryCap};
use crate::tail::Tail;

pub struct State {
    wasi: WasiCtx,
    resources: ResourceTable,
    memory: MemoryCap,
    pub questions: mpsc::UnboundedSender<Asked>,
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.resources }
    }
}

pub struct Instance {
    pub store: Store<State>,
    pub exports: Exports,
    pub supervisor: Supervisor,
    pub printed: Tail,
}

#[derive(Default)]
pub struct Exports {
    pub selector: Option<selector::Guest>,
    pub assertion: Option<assertion::Guest>,
    pub step: Option<step::Guest>,
    pub inspector: Option<inspector::Guest>,
}

impl Instance {
    pub async fn start(linked: &Linked, limits: Limits, host: &mut Host<'_>) -> wasmtime::Result<Self> {
        let printed = Tail::default();
        let mut wasi = WasiCtx::builder();
        wasi.stdout(Capture(printed.clone())).stderr(Capture(printed.clone()));
        wasi.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
        let (sender, questions) = mpsc::unbounded_channel();
        let memory = MemoryCap::new(limits.memory_bytes);
        let state = State { wasi: wasi.build(), resources: ResourceTable::new(), memory, questions: sender };

        let mut store = Store::new(linked.instance.engine(), state);
        store.limiter(|state| &mut state.memory);
        store.set_hostcall_fuel(limits.memory_bytes);
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|_| {
            Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now())))
        });

        let mut supervisor = Supervisor { questions, running_time: limits.running_time };
        let instance = supervisor.watch(linked.instance.instantiate_async(&mut store), host).await?;
        let exports = Exports {
            selector: linked
                .selector
                .as_ref()
                .map(|export| export.load(&mut store, &instance))
                .transpose()?,
            assertion: linked
                .assertion
                .as_ref()
                .map(|export| export.load(&mut store, &instance))
                .transpose()?,
            step: linked.step.as_ref().map(|export| export.load(&mut store, &instance)).transpose()?,
            inspector: linked
                .inspector
                .as_ref()
                .map(|export| export.load(&mut store, &instance))
                .transpose()?,
        };
        Ok(Self { store, exports, supervisor, printed })
    }
}

pub struct Supervisor {
    questions: mpsc::UnboundedReceiver<Asked>,
    running_time: Duration,
}

impl Supervisor {
    /// Drives a call, answers its questions, and gives it up at its deadline. Epochs only make
    /// wasm yield; this one timer covers both that and a guest that waits inside WASI.
    pub async fn watch<T>(
        &mut self,
        call: impl Future<Output = wasmtime::Result<T>>,
        host: &mut Host<'_>,
    ) -> wasmtime::Result<T> {
        let mut call = pin!(call);
        let mut left = self.running_time;
        while !left.is_zero() {
            let resumed = Instant::now();
            let (question, reply) = tokio::select! {
                biased;
                outcome = &mut call => return outcome,
                Some(asked) = self.questions.recv() => asked,
                () = tokio::time::sleep(left) => break,
            };
            left = left.saturating_sub(resumed.elapsed());
            reply.send(host.answer(question).await).ok();
        }
        Err(format_err!("it ran for more than its {:?}", self.running_time))
    }
}
