//! Catches what each test's own thread logs.

use std::cell::RefCell;
use std::rc::Rc;

thread_local! {
    static LINES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    static HOOK: RefCell<Option<Rc<dyn Fn()>>> = const { RefCell::new(None) };
}

struct Logger;

impl log::Log for Logger {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        _ = LINES.try_with(|lines| lines.borrow_mut().push(record.args().to_string()));
        if let Ok(Some(hook)) = HOOK.try_with(|hook| hook.borrow().clone()) {
            hook();
        }
    }

    fn flush(&self) {}
}

/// Forgets this thread's lines and hook.
pub fn restart() {
    _ = log::set_logger(&Logger);
    log::set_max_level(log::LevelFilter::Warn);
    LINES.take();
    HOOK.take();
}

pub fn lines() -> Vec<String> {
    LINES.with_borrow(Vec::clone)
}

/// Has the logger call `hook` for each line that this thread logs.
pub fn on_line(hook: impl Fn() + 'static) {
    HOOK.set(Some(Rc::new(hook)));
}
