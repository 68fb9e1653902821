//! No lock is held while a layer's debug callback or the program's logger runs.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, Scope};

use ash_profiler::LossCause::{DepthLimit, FrameBegunTwice, FrameNotBegun, NameCut, NeverRan};
use testkit::simulated::{Call, GRAPHICS, on_each_call};

use super::logs;
use super::rig::{PATIENCE, Rig, gpu, losses, ms, node, us};
use crate::common::{Control, Open, before_submit};

/// Another thread that uses the profiler when asked, while the asker waits for it.
struct Bystander {
    ask: Sender<bool>,
    answered: Receiver<()>,
    /// Where it was asked, for as long as it has answered each time.
    visits: RefCell<Result<Vec<Option<Call>>, Option<Call>>>,
}

impl Bystander {
    fn spawn<'a>(scope: &'a Scope<'a, '_>, rig: &'a Rig) -> Rc<Self> {
        let ((ask, asked), (answer, answered)) = (channel(), channel());
        scope.spawn(move || {
            for may_read_back in asked {
                let cmd = rig.gpu.begin();
                let upload = rig.open_single_shot(cmd, "bystander");
                rig.gpu.work(cmd, us(1));
                upload.end();
                rig.gpu.submit(cmd);
                rig.compile("shader").end();
                if may_read_back {
                    rig.flush();
                    rig.report();
                }
                _ = answer.send(());
            }
        });
        Rc::new(Self {
            ask,
            answered,
            visits: RefCell::new(Ok(Vec::new())),
        })
    }

    /// It can't panic, as it runs inside a Vulkan call.
    fn visit(&self, call: Option<Call>, may_read_back: bool) {
        let visits = &mut *self.visits.borrow_mut();
        if let Ok(calls) = visits {
            _ = self.ask.send(may_read_back);
            match self.answered.recv_timeout(PATIENCE) {
                Ok(()) => calls.push(call),
                Err(_) => *visits = Err(call),
            }
        }
    }

    #[track_caller]
    fn visits(&self) -> Vec<Option<Call>> {
        let visits = self.visits.borrow().clone();
        visits.unwrap_or_else(|call| panic!("a lock was held in {call:?}"))
    }
}

/// Records every kind of command that the profiler has.
fn use_everything(rig: &Rig) {
    let reusable = rig.gpu.begin_reusable(GRAPHICS);
    let (section, prerecorded) = rig.open_prerecorded(reusable, "static");
    section.end();
    for _ in 0..8 {
        rig.frame(|cmd| {
            rig.pass(cmd, "pass", ms(1));
            rig.options().isolated(true).open(cmd, "isolated").end();
            rig.open_single_shot(cmd, "upload").end();
            before_submit(&prerecorded);
            rig.gpu.submit(reusable);
        });
    }
    rig.flush();
}

#[test]
fn a_debug_callback_may_wait_for_another_thread_that_uses_the_profiler() {
    for rig in Rig::both_with(|builder| builder.window(10_000)) {
        let visits = thread::scope(|scope| {
            let bystander = Bystander::spawn(scope, &rig);
            let (visitor, profiler) = (bystander.clone(), rig.profiler.clone());
            let callback = move |call: Call| {
                // Reading back is done under a lock, which a flush waits for.
                visitor.visit(Some(call), call.records_a_command());
                profiler.options().root().cpu_section("callback").end();
            };
            on_each_call(callback, || use_everything(&rig));
            bystander.visits()
        });
        let reset = match rig.config.host_query_reset {
            true => Call::ResetQueryPool,
            false => Call::CmdResetQueryPool,
        };
        for call in [reset, Call::CmdWriteTimestamp, Call::GetQueryPoolResults] {
            assert!(visits.contains(&Some(call)), "{call:?}");
        }
        rig.frames_of(1, "pass", ms(1));
        let report = rig.settle();
        assert_eq!(gpu(&report, "pass"), (9, ms(1)));
        assert_eq!(gpu(&report, "bystander"), (visits.len(), us(1)));
        assert!(node(&report, "callback").cpu.is_some());
        rig.assert_lost(&[]);
    }
}

#[test]
fn the_logger_may_wait_for_another_thread_that_uses_the_profiler() {
    for rig in Rig::both_with(|builder| builder.max_depth(2).max_name_bytes(12)) {
        thread::scope(|scope| {
            let bystander = Bystander::spawn(scope, &rig);
            let visitor = Rc::downgrade(&bystander);
            logs::on_line(move || visitor.upgrade().iter().for_each(|it| it.visit(None, true)));
            rig.end_frame();
            let unsubmitted = rig.record_frame(|cmd| {
                rig.start_frame(cmd);
                rig.pass(cmd, "thrown away", ms(1));
            });
            rig.gpu.discard(unsubmitted);
            rig.frame(|cmd| drop(["a", "b", "c"].map(|name| rig.open(cmd, name))));
            rig.frames_of(20, "a name that is too long", ms(1));
            assert!(!bystander.visits().is_empty());
        });
        let causes: Vec<_> = losses(&rig.settle()).iter().map(|it| it.0).collect();
        let expected = [
            DepthLimit,
            FrameBegunTwice,
            FrameNotBegun,
            NameCut,
            NeverRan,
        ];
        assert_eq!(causes, expected);
    }
}
