use std::pin::pin;
use std::time::{Duration, Instant};

use tokio::sync::mpsc;
use wasmtime::component::ResourceTable;
use wasmtime::{Store, UpdateDeadline, format_err};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use super::bindings::{assertion, inspector, manifest, selector, step};
use super::capture::Capture;
use super::code::Linked;
use super::grants::Grants;
use super::host::{Asked, Host, LogLevel, Question, SecretAccess};
use super::limits::{Limits, MemoryCap};
use super::outbound::Outbound;
use super::root::Root;
use crate::base::output_tail::OutputTail;
use crate::syntax::Access;
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpView};

/// Open files, streams and requests, which take Ocarina's memory and not the plugin's.
const MOST_RESOURCES: usize = 4096;

/// For one call.
const MOST_LOGS: usize = 1000;

pub struct State {
    wasi: WasiCtx,
    http: WasiHttpCtx,
    pub outbound: Outbound,
    pub root: Root,
    pub discretion: SecretAccess,
    pub variables: Option<crate::base::value::Variables>,
    pub resources: ResourceTable,
    memory: MemoryCap,
    pub questions: mpsc::UnboundedSender<Asked>,
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.resources }
    }
}

impl WasiHttpView for State {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { ctx: &mut self.http, hooks: &mut self.outbound, table: &mut self.resources }
    }
}

pub struct Instance {
    pub store: Store<State>,
    pub exports: Exports,
    pub supervisor: Supervisor,
    pub printed: OutputTail,
}

pub struct Exports {
    pub manifest: manifest::Guest,
    pub selector: Option<selector::Guest>,
    pub assertion: Option<assertion::Guest>,
    pub step: Option<step::Guest>,
    pub inspector: Option<inspector::Guest>,
}

impl Instance {
    pub async fn start(
        linked: &Linked,
        limits: Limits,
        grants: &Grants,
        printed: OutputTail,
        host: &mut Host<'_>,
    ) -> wasmtime::Result<Self> {
        let mut wasi = WasiCtx::builder();
        wasi.stdout(Capture(printed.clone())).stderr(Capture(printed.clone()));
        wasi.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
        grants.open(&mut wasi)?;
        let has_empty_root = linked.uses_files && !grants.covers_root() && Root::open_empty(&mut wasi);
        let outbound = Outbound::to(grants.items(Access::Http).map(str::to_owned).collect());
        let mut resources = ResourceTable::new();
        resources.set_max_capacity(MOST_RESOURCES);
        let (sender, questions) = mpsc::unbounded_channel();
        let memory = MemoryCap::new(limits.memory_bytes);
        let state = State {
            wasi: wasi.build(),
            http: WasiHttpCtx::new(),
            outbound,
            root: Root::default(),
            discretion: SecretAccess::default(),
            variables: None,
            resources,
            memory,
            questions: sender,
        };

        let mut store = Store::new(linked.instance.engine(), state);
        if has_empty_root {
            Root::watch(store.data_mut())?;
        }
        store.limiter(|state| &mut state.memory);
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|_| {
            Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now())))
        });

        let mut supervisor = Supervisor { questions, running_time: limits.running_time };
        let instance = supervisor.watch(linked.instance.instantiate_async(&mut store), host).await?;
        let exports = Exports {
            manifest: linked.manifest.load(&mut store, &instance)?,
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
        let mut logs = 0;
        while !left.is_zero() {
            let resumed = Instant::now();
            let (question, reply) = tokio::select! {
                biased;
                outcome = &mut call => return outcome,
                Some(asked) = self.questions.recv() => asked,
                () = tokio::time::sleep(left) => break,
            };
            // Waiting on a server or a timer is not the plugin's time. Looking things up is, or
            // a loop that does nothing else would never end.
            let is_waiting = matches!(
                (&question, &host),
                (Question::Sleep(_) | Question::CallTool(..) | Question::Request(..), Host::Running(_))
            );
            let until_asked = resumed.elapsed();
            logs += usize::from(matches!(question, Question::Log(..)));
            let answer = match question {
                Question::Log(..) if logs > MOST_LOGS => Ok(None),
                Question::Log(..) if logs == MOST_LOGS => {
                    host.answer(Question::Log(
                        LogLevel::Warn,
                        "the rest of this call's log is dropped".into(),
                    ))
                    .await
                }
                question => host.answer(question).await,
            };
            left = left.saturating_sub(if is_waiting { until_asked } else { resumed.elapsed() });
            reply.send(answer).ok();
        }
        Err(format_err!("it ran for more than its {:?}", self.running_time))
    }
}
