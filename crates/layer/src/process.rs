//! Being a good guest in someone else's process.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use system::{at_exit, end, leave_descriptors, pin_library, without_signals};

/// Runs bookkeeping of ours, so that a panic in it never reaches the program.
#[inline]
pub fn contained<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

/// A lock that an earlier panic doesn't turn into another.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(unix)]
mod system {
    use std::mem::MaybeUninit;
    use std::time::Duration;

    /// How long a program has to act on `SIGTERM`.
    const GRACE: Duration = Duration::from_secs(2);

    /// The loader unloads a layer with the last instance, though its threads and handlers remain.
    pub fn pin_library() {
        let mut info = MaybeUninit::<libc::Dl_info>::zeroed();
        // SAFETY: `dladdr` fills in the path of this library, which `RTLD_NOLOAD` only looks up.
        unsafe {
            if libc::dladdr(pin_library as *const libc::c_void, info.as_mut_ptr()) != 0 {
                let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
                libc::dlopen(info.assume_init().dli_fname, flags);
            }
        }
    }

    /// `handler` also runs in forked children.
    pub fn at_exit(handler: extern "C" fn()) {
        // SAFETY: the library is pinned, so the handler stays.
        unsafe { libc::atexit(handler) };
    }

    /// Threads started in `work` get none of the program's signals.
    pub fn without_signals<T>(work: impl FnOnce() -> T) -> T {
        let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
        // SAFETY: each set is filled in before it is read.
        unsafe {
            libc::sigfillset(all.as_mut_ptr());
            libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
            let result = work();
            libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), std::ptr::null_mut());
            result
        }
    }

    /// Gives this thread a table of descriptors of its own, with only standard error in it. So it
    /// can't touch the program's, whatever that closes and opens meanwhile.
    pub fn leave_descriptors() {
        // SAFETY: the first call makes a new table, from which alone the second takes anything.
        #[cfg(target_os = "linux")]
        unsafe {
            let close = |first: u32, last: u32| {
                libc::syscall(
                    libc::SYS_close_range,
                    first,
                    last,
                    libc::CLOSE_RANGE_UNSHARE,
                )
            };
            _ = close(3, u32::MAX) == 0 && close(0, 1) == 0;
        }
    }

    /// Asks this process to end, and ends it if it doesn't.
    pub fn end() {
        // SAFETY: neither call touches memory.
        unsafe { libc::kill(libc::getpid(), libc::SIGTERM) };
        _ = std::thread::Builder::new().spawn(|| {
            std::thread::sleep(GRACE);
            // SAFETY: it runs nothing of the program's, so it can't upset the threads that remain.
            unsafe { libc::_exit(0) }
        });
    }
}

#[cfg(windows)]
mod system {
    use windows_sys::Win32::System::LibraryLoader::{
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
    };
    use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};

    /// The loader unloads a layer with the last instance, though its threads remain.
    pub fn pin_library() {
        let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
        // SAFETY: with that flag, the name is any address inside the library.
        unsafe { GetModuleHandleExW(flags, pin_library as *const u16, &mut std::ptr::null_mut()) };
    }

    /// A library's handlers run when the other threads are gone, too late to finish anything.
    pub fn at_exit(_: extern "C" fn()) {}

    pub fn without_signals<T>(work: impl FnOnce() -> T) -> T {
        work()
    }

    pub fn leave_descriptors() {}

    pub fn end() {
        // SAFETY: it runs nothing of the program's, so it can't upset the threads that remain.
        unsafe { TerminateProcess(GetCurrentProcess(), 0) };
    }
}
