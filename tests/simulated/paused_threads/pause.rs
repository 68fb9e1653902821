//! Stops a thread at a random instruction, as a scheduler may, until the test lets it go on.
//!
//! A timer sends the thread a signal, whose handler waits. So a test is decided by what the other
//! threads get done meanwhile, and not by how long they take.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::Once;
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};
use std::{mem, ptr, thread};

use testkit::simulated::Gpu;

use super::super::rig::{PATIENCE, us};

const RUNNING: u8 = 0;
const PAUSED: u8 = 1;
const RELEASED: u8 = 2;
const GAVE_UP: u8 = 3;

thread_local! {
    /// It has no destructor, so the handler can read it while the thread exits.
    static STATE: Cell<Option<&'static AtomicU8>> = const { Cell::new(None) };
}

unsafe extern "C" {
    // The linker's names for the two ends of this program's own code.
    static __executable_start: u8;
    static etext: u8;
}

/// Whether the thread could hold a lock that is not the profiler's: the allocator's or another of
/// the C library's, or the simulated device's.
fn is_off_limits(context: &libc::ucontext_t) -> bool {
    #[cfg(target_arch = "x86_64")]
    let instruction = context.uc_mcontext.gregs[libc::REG_RIP as usize] as *const u8;
    #[cfg(target_arch = "aarch64")]
    let instruction = context.uc_mcontext.pc as *const u8;
    Gpu::is_running_here()
        || !(&raw const __executable_start..&raw const etext).contains(&instruction)
}

extern "C" fn on_signal(_: c_int, _: *mut c_void, context: &libc::ucontext_t) {
    let Some(state) = STATE.get().filter(|_| !is_off_limits(context)) else {
        return;
    };
    STATE.set(None);
    _ = state.compare_exchange(RUNNING, PAUSED, SeqCst, SeqCst);
    let start = Instant::now();
    while state.load(SeqCst) == PAUSED {
        if start.elapsed() > PATIENCE {
            state.store(GAVE_UP, SeqCst);
        }
        thread::sleep(us(100));
    }
}

/// Signals the thread that made it, again and again, as the handler may decline.
struct Timer(usize);

impl Timer {
    fn start(delay: Duration) -> Self {
        static HANDLER: Once = Once::new();
        // SAFETY: all zeros is a valid `sigaction`. The handler has the shape that `SA_SIGINFO`
        // asks for, and only reads the clock, sleeps and uses atomics, which a handler may.
        HANDLER.call_once(|| unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            action.sa_sigaction = on_signal as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            assert_eq!(libc::sigaction(libc::SIGUSR1, &action, ptr::null_mut()), 0);
        });
        // SAFETY: all zeros is valid for both structures, and each pointer is to a live local.
        unsafe {
            let mut event: libc::sigevent = mem::zeroed();
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_signo = libc::SIGUSR1;
            event.sigev_notify_thread_id = libc::gettid();
            let mut timer = ptr::null_mut();
            let clock = libc::CLOCK_MONOTONIC;
            assert_eq!(libc::timer_create(clock, &mut event, &mut timer), 0);
            let mut times: libc::itimerspec = mem::zeroed();
            times.it_value.tv_nsec = delay.subsec_nanos().max(1).into();
            times.it_interval.tv_nsec = 70_000;
            assert_eq!(libc::timer_settime(timer, 0, &times, ptr::null_mut()), 0);
            Self(timer as usize)
        }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        // SAFETY: `start` made this timer, and nothing else deletes it.
        unsafe { libc::timer_delete(self.0 as libc::timer_t) };
    }
}

/// A new thread runs `prepare`, and then `step` until that gives `false` or the thread has been
/// paused, about `delay` later. This thread runs `meanwhile` during the pause, and fails if that
/// can't finish before the pause is over. It gives whether there was a pause.
#[track_caller]
pub fn pause_in(
    delay: Duration,
    prepare: impl FnOnce() + Send,
    mut step: impl FnMut() -> bool + Send,
    meanwhile: impl FnOnce(),
) -> bool {
    let state: &AtomicU8 = Box::leak(Box::new(AtomicU8::new(RUNNING)));
    let (keep, _timer) = channel();
    thread::scope(|scope| {
        let worker = scope.spawn(move || {
            prepare();
            // The timer outlives this closure, to strike in the thread's destructors too.
            keep.send(Timer::start(delay)).unwrap();
            STATE.set(Some(state));
            while step() && state.load(SeqCst) == RUNNING {}
        });
        let mut is_over = false;
        while state.load(SeqCst) == RUNNING && !is_over {
            is_over = worker.is_finished();
            thread::sleep(us(100));
        }
        let unpaused = state.compare_exchange(RUNNING, RELEASED, SeqCst, SeqCst);
        if unpaused.is_err() {
            meanwhile();
        }
        let last_state = state.swap(RELEASED, SeqCst);
        worker.join().unwrap();
        assert_ne!(last_state, GAVE_UP, "a paused thread held this one up");
        unpaused.is_err()
    })
}
