//! What the operating system tells of threads. Times are nanoseconds.

use ash_profiler_core::model::nanos;

pub use of_system::{SEES_OTHERS, all, cpu_time_of, name_of, own_name};

pub fn current() -> u32 {
    thread_local!(static ID: u32 = of_system::current());
    ID.with(|&id| id)
}

pub fn own_cpu_time() -> u64 {
    cpu_time::ThreadTime::try_now().map_or(0, |time| nanos(time.as_duration()))
}

#[cfg(target_os = "linux")]
mod of_system {
    use std::ffi::CStr;
    use std::fs;

    pub const SEES_OTHERS: bool = true;

    pub fn current() -> u32 {
        // SAFETY: it touches no memory.
        unsafe { libc::gettid() as u32 }
    }

    /// In order.
    pub fn all() -> Vec<u32> {
        let entries = fs::read_dir("/proc/self/task")
            .into_iter()
            .flatten()
            .flatten();
        let mut ids =
            Vec::from_iter(entries.filter_map(|it| it.file_name().to_str()?.parse().ok()));
        ids.sort_unstable();
        ids
    }

    /// It is `None` once the thread is gone.
    pub fn cpu_time_of(id: u32) -> Option<u64> {
        // What `pthread_getcpuclockid` gives, for which we would need the thread's handle.
        let clock = !(id as libc::clockid_t) << 3 | 6;
        let mut time = libc::timespec {
            tv_sec: 0,
            tv_nsec: 0,
        };
        // SAFETY: it writes only `time`.
        let result = unsafe { libc::clock_gettime(clock, &mut time) };
        (result == 0).then_some(time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
    }

    pub fn name_of(id: u32) -> Option<String> {
        let name = fs::read(format!("/proc/self/task/{id}/comm")).ok()?;
        Some(String::from_utf8_lossy(name.trim_ascii_end()).into())
    }

    /// It opens no file, as it runs on the program's threads.
    pub fn own_name() -> String {
        let mut name = [0_u8; 16];
        // SAFETY: the call writes at most 16 bytes.
        unsafe { libc::prctl(libc::PR_GET_NAME, name.as_mut_ptr()) };
        CStr::from_bytes_until_nul(&name)
            .unwrap_or_default()
            .to_string_lossy()
            .into()
    }
}

/// Windows lists threads only for the whole system at once, which is too slow. So a thread is
/// known from its first wait on.
#[cfg(windows)]
mod of_system {
    use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};

    use windows_sys::Win32::Foundation::{FILETIME, LocalFree};
    use windows_sys::Win32::System::Threading::{
        GetCurrentThreadId, GetThreadDescription, GetThreadTimes, OpenThread,
        THREAD_QUERY_LIMITED_INFORMATION,
    };

    pub const SEES_OTHERS: bool = true;

    pub fn current() -> u32 {
        // SAFETY: it touches no memory.
        unsafe { GetCurrentThreadId() }
    }

    pub fn all() -> Vec<u32> {
        Vec::new()
    }

    pub fn cpu_time_of(id: u32) -> Option<u64> {
        let (thread, mut times) = (open(id)?, [FILETIME::default(); 4]);
        let [created, exited, kernel, user] = &mut times;
        // SAFETY: the handle is open, and the call writes only those four.
        let result =
            unsafe { GetThreadTimes(thread.as_raw_handle(), created, exited, kernel, user) };
        let nanos = |time: &FILETIME| {
            100 * (u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime))
        };
        (result != 0).then(|| nanos(kernel) + nanos(user))
    }

    pub fn name_of(id: u32) -> Option<String> {
        let (thread, mut text) = (open(id)?, std::ptr::null_mut());
        // SAFETY: on success `text` is a string with a NUL, which is ours to free.
        unsafe {
            (GetThreadDescription(thread.as_raw_handle(), &mut text) >= 0).then(|| {
                let length = (0..).take_while(|&at| *text.add(at) != 0).count();
                let name =
                    String::from_utf16_lossy(std::slice::from_raw_parts(text, length.min(200)));
                LocalFree(text.cast());
                name
            })
        }
    }

    pub fn own_name() -> String {
        name_of(current()).unwrap_or_default()
    }

    fn open(id: u32) -> Option<OwnedHandle> {
        // SAFETY: the call gives null, or a handle that nobody else has.
        unsafe {
            HandleOrNull::from_raw_handle(OpenThread(THREAD_QUERY_LIMITED_INFORMATION, 0, id))
        }
        .try_into()
        .ok()
    }
}

/// Here a thread is measured only by itself, at its waits.
#[cfg(not(any(target_os = "linux", windows)))]
mod of_system {
    pub const SEES_OTHERS: bool = false;

    pub fn current() -> u32 {
        ash_profiler_core::model::ThreadInfo::current().id
    }

    pub fn all() -> Vec<u32> {
        Vec::new()
    }

    pub fn cpu_time_of(_: u32) -> Option<u64> {
        None
    }

    pub fn name_of(_: u32) -> Option<String> {
        None
    }

    pub fn own_name() -> String {
        std::thread::current().name().unwrap_or_default().into()
    }
}
