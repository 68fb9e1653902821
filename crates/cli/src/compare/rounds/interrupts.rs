//! Ctrl-C and its kin. They don't reach the programs, which are in groups of their own, so we must
//! live long enough to end those.

use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::{fmt, io};

use signal_hook::consts::TERM_SIGNALS;

pub struct Interrupts {
    signal: Arc<AtomicUsize>,
    /// No program is left, so a signal can end us at once again.
    over: Arc<AtomicBool>,
}

#[derive(Debug)]
pub struct Interrupted(usize);

impl Interrupts {
    pub fn catch() -> io::Result<Self> {
        let (signal, over) = (Arc::<AtomicUsize>::default(), Arc::<AtomicBool>::default());
        for number in TERM_SIGNALS.iter().copied().chain(hang_up()) {
            signal_hook::flag::register_conditional_default(number, over.clone())?;
            signal_hook::flag::register_usize(number, signal.clone(), number as usize)?;
        }
        Ok(Self { signal, over })
    }

    pub fn check(&self) -> Result<(), Interrupted> {
        match self.signal.load(Relaxed) {
            0 => Ok(()),
            signal => Err(Interrupted(signal)),
        }
    }
}

impl Drop for Interrupts {
    fn drop(&mut self) {
        self.over.store(true, Relaxed);
    }
}

/// The signal of a closed terminal, unless `nohup` has told us to ignore it.
#[cfg(unix)]
fn hang_up() -> Option<c_int> {
    // SAFETY: ignoring a signal runs no code, and the caller then sets the handler that it wants.
    let before = unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    (before != libc::SIG_IGN).then_some(libc::SIGHUP)
}

#[cfg(windows)]
fn hang_up() -> Option<c_int> {
    None
}

impl Interrupted {
    pub fn exit_status(&self) -> u8 {
        128 + self.0 as u8
    }
}

impl fmt::Display for Interrupted {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("interrupted: the programs were ended, and nothing was compared")
    }
}

impl std::error::Error for Interrupted {}
