//! Signals that we get, and passing them on. We outlive the program, to save what it recorded.

pub use system::{Signal, Signals, exit_code};

#[cfg(unix)]
mod system {
    use std::os::unix::process::ExitStatusExt;
    use std::process::ExitStatus;

    use rustix::process::{Pid, getpgid, getpgrp, kill_process};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    use signal_hook::iterator::SignalsInfo;
    use signal_hook::iterator::exfiltrator::WithRawSiginfo;

    pub struct Signals(SignalsInfo<WithRawSiginfo>);

    #[derive(Clone, Copy)]
    pub struct Signal {
        number: i32,
        /// It came from the terminal's keys, so all in our process group have had it.
        is_from_keys: bool,
    }

    impl Signals {
        pub fn catch() -> std::io::Result<Self> {
            // SAFETY: ignoring a signal runs no code, and its handler is set next.
            let under_nohup = unsafe { libc::signal(SIGHUP, libc::SIG_IGN) } == libc::SIG_IGN;
            let hang_up = (!under_nohup).then_some(SIGHUP);
            SignalsInfo::new([SIGINT, SIGTERM, SIGQUIT].into_iter().chain(hang_up)).map(Self)
        }

        pub fn take(&mut self) -> Vec<Signal> {
            Vec::from_iter(self.0.pending().map(|info| Signal {
                number: info.si_signo,
                // SAFETY: all the signals that we catch have that field.
                is_from_keys: unsafe { info.si_pid() } == 0
                    && [SIGINT, SIGQUIT].contains(&info.si_signo),
            }))
        }
    }

    impl Signal {
        pub const END: Self = Self {
            number: SIGTERM,
            is_from_keys: false,
        };

        pub fn send(self, process: u32) {
            let signal = rustix::process::Signal::from_named_raw(self.number);
            if let Some((id, signal)) = Pid::from_raw(process as i32).zip(signal)
                && !(self.is_from_keys && is_in_our_group(process))
            {
                _ = kill_process(id, signal);
            }
        }

        /// For when all in `leader`'s group have had it.
        pub fn send_outside_group(self, process: u32, leader: u32) {
            if getpgid(Pid::from_raw(process as i32)).ok() != Pid::from_raw(leader as i32) {
                self.send(process);
            }
        }

        /// It spares a process that has left our group, as a daemon does on purpose.
        pub fn send_within_group(self, process: u32) {
            if is_in_our_group(process) {
                self.send(process);
            }
        }
    }

    fn is_in_our_group(process: u32) -> bool {
        getpgid(Pid::from_raw(process as i32)) == Ok(getpgrp())
    }

    pub fn exit_code(status: ExitStatus) -> i32 {
        status
            .code()
            .or(status.signal().map(|signal| 128 + signal))
            .unwrap_or(1)
    }
}

#[cfg(windows)]
mod system {
    use std::process::ExitStatus;
    use std::sync::Arc;
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    pub struct Signals(Arc<AtomicBool>);

    /// There is nothing to send: the console gives Ctrl-C to the program too.
    #[derive(Clone, Copy)]
    pub struct Signal;

    impl Signals {
        pub fn catch() -> std::io::Result<Self> {
            let caught = Arc::<AtomicBool>::default();
            signal_hook::flag::register(signal_hook::consts::SIGINT, caught.clone())?;
            Ok(Self(caught))
        }

        pub fn take(&mut self) -> Vec<Signal> {
            Vec::from_iter(self.0.swap(false, Relaxed).then_some(Signal))
        }
    }

    impl Signal {
        pub const END: Self = Self;

        pub fn send(self, _: u32) {}

        pub fn send_within_group(self, _: u32) {}
    }

    pub fn exit_code(status: ExitStatus) -> i32 {
        status.code().unwrap_or(1)
    }
}
